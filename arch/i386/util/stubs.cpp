// SPDX-License-Identifier: MIT
#include "arch/i386/util/hooks.h"

namespace perfplug::ia32 {
namespace {

constexpr size_t smallest_stub = 8, largest_stub = 16;

// [endbr32] [mov $OFFSET, %ecx] jmp *SLOT, or *SLOT(%ebx). mold has the mov; the first entry of a
// PLT, which calls the dynamic linker, starts with a push and so is no stub.
std::optional<uint64_t> slot_of_stub(Bytes bytes, uint64_t got) try {
    Cursor code(bytes, std::endian::little);
    const auto accept = [&](std::string_view opcode) {
        if (!text_of(code.rest()).starts_with(opcode)) return false;
        code.skip(opcode.size());
        return true;
    };
    accept("\xf3\x0f\x1e\xfb");
    if (accept("\xb9")) code.skip(sizeof(uint32_t));
    if (accept("\xff\x25")) return code.u32();
    if (accept("\xff\xa3")) return uint32_t(got + code.u32());
    return std::nullopt;
} catch (const OutOfBounds&) {
    return std::nullopt;
}

} // namespace

// _GLOBAL_OFFSET_TABLE_. GNU ld starts .got with it if it binds all slots at once.
uint64_t global_pointer(const ElfView& elf) {
    if (const Section* slots = elf.section(".got.plt")) return slots->header.sh_addr;
    const Section* got = elf.section(".got");
    return got ? got->header.sh_addr : 0;
}

std::vector<Stub> find_stubs(const ElfView& elf) {
    std::vector<Stub> stubs;
    for (const Section& section : elf.sections()) {
        if (!section.is_code() || !(section.name.starts_with(".plt") || section.name == ".iplt"))
            continue;
        const Text text = hooks.decoder.code_of(elf, section);
        for (size_t at = 0; at < text.bytes.size(); at += smallest_stub) {
            const Bytes rest = text.bytes.subspan(at);
            const std::optional<uint64_t> slot = slot_of_stub(rest, text.global_pointer);
            if (!slot) continue;
            const uint64_t start = text.address + at;
            if (!stubs.empty() && stubs.back().start < start)
                stubs.back().end = std::min(stubs.back().end, start);
            stubs.push_back({start, start + std::min(largest_stub, rest.size()), *slot});
        }
    }
    return stubs;
}

} // namespace perfplug::ia32
