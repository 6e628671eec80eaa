// SPDX-License-Identifier: MIT
#pragma once

#include "common/elf/relocate.h"

namespace perfplug::arm64 {

// A branch counts instructions, in `count` bits from bit `lowest` up.
constexpr RelocationKind branch_relocation(uint32_t type, uint8_t lowest, unsigned count) {
    return {.type = type,
            .size = 4,
            .is_relative = true,
            .shift = 2,
            .mask = ((uint64_t{1} << count) - 1) << lowest,
            .is_little_endian = true};
}

constexpr RelocationKind relocations[] = {
    branch_relocation(R_AARCH64_CALL26, 0, 26),
    branch_relocation(R_AARCH64_JUMP26, 0, 26),
    branch_relocation(R_AARCH64_CONDBR19, 5, 19),
    branch_relocation(R_AARCH64_TSTBR14, 5, 14),
    {R_AARCH64_ABS64, 8},
    {R_AARCH64_ABS32, 4},
    {R_AARCH64_PREL64, 8, true},
    {R_AARCH64_PREL32, 4, true},
};

} // namespace perfplug::arm64
