// SPDX-License-Identifier: MIT
// Recognises calls and jumps by their bytes, where the start of an instruction is unknown.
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

constexpr auto starts_reference = [] {
    std::array<bool, 256> table{};
    for (const uint8_t opcode : {call_rel32, jmp_rel32, jmp_rel8, two_byte_escape, lea, group5})
        table[opcode] = true;
    std::fill_n(&table[jcc_rel8], 16, true);
    return table;
}();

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
void scan_references(const Text& text, bool is_position_independent,
                     const std::function<void(const Reference&)>& report) {
    constexpr size_t longest = 6;
    for (size_t at = 0; at < text.bytes.size(); ++at) {
        if (is_position_independent && !starts_reference[text.bytes[at]]) continue;
        uint8_t padded[longest]{};
        const uint8_t* byte = &text.bytes[at];
        if (const size_t left = text.bytes.size() - at; left < longest)
            byte = static_cast<uint8_t*>(std::memcpy(padded, byte, left));
        const uint64_t here = text.address + at;
        const auto relative_at = [&](size_t field) {
            return here + field + 4 + load<int32_t>(byte + field, std::endian::little);
        };
        const unsigned operation = bit_field(byte[1], 3, 3);

        if (byte[0] == call_rel32 || byte[0] == jmp_rel32)
            report({relative_at(1), here});
        else if (byte[0] == jmp_rel8 || (byte[0] & 0xf0) == jcc_rel8)
            report({here + 2 + int8_t(byte[1]), here});
        else if (byte[0] == two_byte_escape && (byte[1] & 0xf0) == jcc_rel32)
            report({relative_at(2), here});
        else if (byte[0] == lea && is_rip_relative(byte[1]))
            report({relative_at(2), here, true});
        else if (byte[0] == group5 && is_rip_relative(byte[1]) &&
                 (operation == group5_call || operation == group5_jmp))
            report({relative_at(2), here});
        if (const uint32_t number = load<uint32_t>(byte, std::endian::little);
            !is_position_independent && number - text.address < text.bytes.size())
            report({number, here, true});
    }
}

} // namespace perfplug::x86
