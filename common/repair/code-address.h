// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"
#include "common/plugin/host.h"

namespace perfplug {

// A return address from a register or the stack, without its signature. That starts where the
// kernel's addresses end, which no recording says; but too wide a mask leads to no mapping.
inline uint64_t code_address(const Arch& arch, const Host& host, uint32_t space, uint64_t word) {
    for (const unsigned width : arch.abi.address_widths)
        if (const uint64_t address = word & ((uint64_t{1} << width) - 1);
            host.mapping_at(space, address))
            return address;
    return word & arch.abi.code_address_mask;
}

} // namespace perfplug
