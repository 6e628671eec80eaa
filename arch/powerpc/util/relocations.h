// SPDX-License-Identifier: MIT
#pragma once

#include "common/elf/relocate.h"

namespace perfplug::powerpc {

constexpr uint32_t r_ppc64_rel24_notoc = 116; // not in <elf.h>
constexpr uint32_t long_branch_bits = 0x03fffffc, short_branch_bits = 0xfffc;

constexpr RelocationKind relocations[] = {
    {.type = R_PPC64_REL24, .size = 4, .is_relative = true, .mask = long_branch_bits},
    {.type = r_ppc64_rel24_notoc, .size = 4, .is_relative = true, .mask = long_branch_bits},
    {.type = R_PPC64_REL14, .size = 4, .is_relative = true, .mask = short_branch_bits},
    {R_PPC64_ADDR64, 8},
    {R_PPC64_ADDR32, 4},
    {R_PPC64_REL64, 8, true},
    {R_PPC64_REL32, 4, true},
};

} // namespace perfplug::powerpc
