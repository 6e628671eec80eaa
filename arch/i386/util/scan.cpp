// SPDX-License-Identifier: MIT
// Recognises references and stubs by their bytes, where they differ from x86-64's.
#include "arch/i386/util/hooks.h"
#include "arch/x86/util/hooks.h"

namespace perfplug::ia32 {

// Direct calls and jumps are x86-64's. Where that counts from %rip, this has an absolute address,
// or counts from a register that points at the GOT.
void scan_references(const Text& text, const std::function<void(const Reference&)>& report) {
    constexpr uint8_t lea = 0x8d, group5 = 0xff, group5_call = 2, group5_jmp = 4;
    constexpr size_t length = 6;
    x86::scan_references(text, report);
    for (size_t at = 0; at + length <= text.bytes.size(); ++at) {
        const uint8_t opcode = text.bytes[at], modrm = text.bytes[at + 1];
        if (opcode != lea && opcode != group5) continue;
        const unsigned mod = bit_field(modrm, 6, 2), operation = bit_field(modrm, 3, 3),
                       rm = bit_field(modrm, 0, 3);
        const bool is_absolute = mod == 0 && rm == 5, has_base = mod == 2 && rm != 4;
        if (!(is_absolute || has_base) ||
            (opcode == group5 && operation != group5_call && operation != group5_jmp))
            continue;
        const uint32_t offset = load<uint32_t>(&text.bytes[at + 2], std::endian::little);
        report({uint32_t(offset + (has_base ? text.global_pointer : 0)), text.address + at,
                opcode == lea});
    }
}

// _GLOBAL_OFFSET_TABLE_. GNU ld starts .got with it if it binds all slots at once.
uint64_t global_pointer(const ElfView& elf) {
    if (const Section* slots = elf.section(".got.plt")) return slots->header.sh_addr;
    const Section* got = elf.section(".got");
    return got ? got->header.sh_addr : 0;
}

// [endbr32] [mov $OFFSET, %ecx] jmp *SLOT, or *SLOT(%ebx). mold has the mov; the first entry of a
// PLT, which calls the dynamic linker, starts with a push and so is no stub.
std::vector<Stub> find_stubs(const ElfView& elf) {
    const uint64_t got = global_pointer(elf);
    return find_plt_stubs(elf, 8, [&](Bytes bytes, uint64_t) -> std::optional<uint64_t> {
        Cursor code(bytes, std::endian::little);
        code.accept("\xf3\x0f\x1e\xfb");
        if (code.accept("\xb9")) code.skip(sizeof(uint32_t));
        if (code.accept("\xff\x25")) return code.u32();
        if (code.accept("\xff\xa3")) return uint32_t(got + code.u32());
        return std::nullopt;
    });
}

} // namespace perfplug::ia32
