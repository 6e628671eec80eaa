// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/function-ranges.h"

namespace perfplug::cruby {

// vm_exec() is on the stack once for each run. It calls the interpreter proper, or generated code.
struct Loop {
    FunctionRanges vm_exec, vm_exec_core;
};

// Throws an Error if they can't be found.
Loop loop_of(const ElfView& elf);

} // namespace perfplug::cruby
