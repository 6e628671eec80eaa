// SPDX-License-Identifier: MIT
#include "arch/x86/util/hooks.h"

namespace perfplug::x86 {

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
