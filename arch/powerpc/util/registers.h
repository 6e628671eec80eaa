// SPDX-License-Identifier: MIT
#pragma once

namespace perfplug::powerpc {

// DWARF's numbers; those of r0 to r31 are the same in instructions.
constexpr unsigned r0 = 0, r1 = 1, r2 = 2, r11 = 11, r12 = 12, r31 = 31, lr = 65;
constexpr int link_register_slot = 16; // in the caller's frame, under the 64-bit ABIs

} // namespace perfplug::powerpc
