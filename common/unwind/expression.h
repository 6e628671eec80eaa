// SPDX-License-Identifier: MIT
#pragma once

#include "common/elf/cfi-program.h"
#include "common/machine/abi.h"
#include "common/unwind/machine.h"

namespace perfplug {

// The value of a CFI expression (DWARF 5, section 2.5), or nothing if it needs what a sample lacks.
// That of a register starts with the CFA on its stack.
Word evaluate(const CfiBytes& section, int32_t position, const Registers& registers,
              Machine& machine, Word cfa);

} // namespace perfplug
