// SPDX-License-Identifier: MIT
#pragma once

#include <elfutils/libdw.h>

#include "common/machine/arch.h"
#include "plugins/unwind/machine.h"

namespace perfplug {

// The value of a CFI expression (DWARF 5, section 2.5), or nothing if it needs what a sample lacks.
Word evaluate(std::span<const Dwarf_Op> expression, const Registers& registers, Machine& machine,
              Word cfa);

} // namespace perfplug
