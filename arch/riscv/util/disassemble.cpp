// SPDX-License-Identifier: MIT
#include "arch/riscv/util/disassemble.h"
#include "common/disassembly/capstone.h"

namespace perfplug::riscv {

Disassembly disassemble(const Text& text) {
    InstructionSet set{.unit = 2, .size_of = [](uint32_t half) -> size_t {
                           return (half & 3) == 3 ? 4 : 2; // else it is compressed
                       }};
#if CS_API_MAJOR >= 5
    set.arch = CS_ARCH_RISCV;
    set.mode = cs_mode(CS_MODE_RISCV64 | CS_MODE_RISCVC);
#endif
    Disassembly all = disassemble_as(set, {text.bytes, text.address, std::endian::little});
    // An encoding is written as one number, however many halves it has.
    for (InstructionText& each : all)
        if (!each.is_known)
            each = encoding_of(each.address, each.bytes, std::endian::little, each.bytes.size());
    return all;
}

} // namespace perfplug::riscv
