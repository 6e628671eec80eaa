// SPDX-License-Identifier: MIT
#include "arch/arm64/util/disassemble.h"
#include "common/disassembly/capstone.h"

namespace perfplug::arm64 {

Disassembly disassemble(const Text& text) {
    return disassemble_as({.arch = CS_ARCH_ARM64}, {text.bytes, text.address, std::endian::little});
}

} // namespace perfplug::arm64
