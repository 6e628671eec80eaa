// SPDX-License-Identifier: MIT
#pragma once

#include "common/disassembly/disassembly.h"
#include "common/elf/elf-file.h"

namespace perfplug::arm {

Disassembly disassemble(const Text& text, std::span<const ElfSymbol> symbols);

} // namespace perfplug::arm
