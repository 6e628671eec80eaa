// SPDX-License-Identifier: MIT
// Apart from the table of hooks, so that only what shows instructions links the disassemblers, and
// so that one can be had without a repair rule.
#pragma once

#include "common/disassembly/disassembly.h"
#include "common/elf/elf-file.h"

namespace perfplug {

// By an ELF file's e_machine. The code of one that we don't know is cut into words. The symbols
// are the file's, if there is one.
Disassembly disassemble(uint16_t machine, const Text& text,
                        std::span<const ElfSymbol> symbols = {});

} // namespace perfplug
