// SPDX-License-Identifier: MIT
// Recognises calls, jumps and stubs by their bytes, where the start of an instruction is unknown.
#include <array>

#include "arch/x86/util/hooks.h"

namespace perfplug::x86 {
namespace {

constexpr uint8_t call_rel32 = 0xe8, jmp_rel32 = 0xe9, jmp_rel8 = 0xeb, jcc_rel8 = 0x70;
constexpr uint8_t two_byte_escape = 0x0f, jcc_rel32 = 0x80, lea = 0x8d, group5 = 0xff;
constexpr uint8_t group5_call = 2, group5_jmp = 4; // in ModRM's reg field

// ModRM is mod (2 bits), reg (3) and rm (3).
constexpr bool is_rip_relative(uint8_t modrm) {
    return (modrm & 0xc7) == 0x05;
}

// The length of an instruction that is one opcode byte and a ModRM operand.
size_t length_with_modrm(uint8_t modrm, uint8_t sib) {
    const unsigned mod = modrm >> 6, rm = modrm & 7;
    const bool has_sib = mod != 3 && rm == 4;
    const bool has_no_base = mod == 0 && (has_sib ? sib & 7 : rm) == 5;
    return 2 + has_sib + (mod == 1 ? 1 : mod == 2 || has_no_base ? 4 : 0);
}

// Two bytes can start a reference if their entries here have a bit in common.
struct ReferenceBits {
    std::array<uint8_t, 256> first{}, second{};
};
constexpr ReferenceBits reference_bits = [] {
    enum : uint8_t { any = 1, long_branch = 2, address = 4, slot = 8 };
    ReferenceBits bits;
    for (const uint8_t opcode : {call_rel32, jmp_rel32, jmp_rel8}) bits.first[opcode] = any;
    std::fill_n(&bits.first[jcc_rel8], 16, any);
    bits.first[two_byte_escape] = long_branch;
    bits.first[lea] = address;
    bits.first[group5] = slot;
    for (unsigned byte = 0; byte < bits.second.size(); ++byte) {
        const unsigned operation = bit_field(byte, 3, 3);
        const bool leaves = operation == group5_call || operation == group5_jmp;
        bits.second[byte] = any | ((byte & 0xf0) == jcc_rel32 ? long_branch : 0) |
                            (is_rip_relative(byte) ? address | (leaves ? slot : 0) : 0);
    }
    return bits;
}();

// Missing bytes at the end of the text count as zeros.
uint32_t number_at(const Text& text, size_t at) {
    uint8_t padded[sizeof(uint32_t)]{};
    if (at + sizeof padded <= text.bytes.size())
        return load<uint32_t>(&text.bytes[at], std::endian::little);
    std::ranges::copy(text.bytes.subspan(std::min(at, text.bytes.size())), padded);
    return load<uint32_t>(padded, std::endian::little);
}

Reference reference_at(const Text& text, size_t at) {
    const uint8_t opcode = text.bytes[at];
    const uint64_t here = text.address + at;
    if (opcode == jmp_rel8 || (opcode & 0xf0) == jcc_rel8)
        return {here + 2 + int8_t(text.bytes[at + 1]), here};
    const size_t field = opcode == call_rel32 || opcode == jmp_rel32 ? 1 : 2;
    return {here + field + sizeof(int32_t) + int32_t(number_at(text, at + field)), here,
            opcode == lea};
}

} // namespace

bool follows_call(const ElfView& elf, uint64_t address) {
    constexpr size_t direct_length = 5, longest = 7;
    for (size_t length = 2; length <= longest; ++length) {
        const Bytes bytes = elf.bytes_at(address - length);
        if (bytes.size() < length) continue;
        if (length == direct_length && bytes[0] == call_rel32) return true;
        if (bytes[0] == group5 && bit_field(bytes[1], 3, 3) == group5_call &&
            length_with_modrm(bytes[1], length > 2 ? bytes[2] : 0) == length)
            return true;
    }
    return false;
}

// Tries every byte as an opcode, which is many times faster than finding the real ones.
void scan_references(const Text& text, const std::function<void(const Reference&)>& report) {
    // Candidates are listed first, since a branch on each byte would often be mispredicted.
    std::array<size_t, 1024> candidates{};
    for (size_t at = 0; at + 1 < text.bytes.size();) {
        size_t count = 0;
        for (const size_t end = std::min(at + candidates.size(), text.bytes.size() - 1); at < end;
             ++at) {
            candidates[count] = at;
            count += bool(reference_bits.first[text.bytes[at]] &
                          reference_bits.second[text.bytes[at + 1]]);
        }
        for (const size_t start : std::span(candidates).first(count))
            report(reference_at(text, start));
    }
}

// [endbr64] [mov $INDEX, %r11d] [bnd] jmp *SLOT(%rip). mold has the mov; the first entry of a
// PLT, which calls the dynamic linker, starts with a push and so is no stub.
std::vector<Stub> find_stubs(const ElfView& elf) {
    return find_plt_stubs(elf, 8, [](Bytes bytes, uint64_t address) -> std::optional<uint64_t> {
        Cursor code(bytes, std::endian::little);
        code.accept("\xf3\x0f\x1e\xfa");
        if (code.accept("\x41\xbb")) code.skip(sizeof(uint32_t));
        code.accept("\xf2");
        if (!code.accept("\xff\x25")) return std::nullopt;
        const auto distance = code.read<int32_t>();
        return address + code.position() + distance;
    });
}

} // namespace perfplug::x86
