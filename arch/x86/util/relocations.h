// SPDX-License-Identifier: MIT
#pragma once

#include "common/elf/relocate.h"

namespace perfplug::x86 {

// An object has no GOT, so there a symbol's own address stands for its slot.
constexpr RelocationKind relocations[] = {
    {R_X86_64_PC32, 4, true},
    {R_X86_64_PLT32, 4, true},
    {R_X86_64_32S, 4},
    {R_X86_64_64, 8},
    {R_X86_64_32, 4},
    {R_X86_64_PC64, 8, true},
    {R_X86_64_GOTPCREL, 4, true},
    {R_X86_64_GOTPCRELX, 4, true},
    {R_X86_64_REX_GOTPCRELX, 4, true},
};

} // namespace perfplug::x86
