// SPDX-License-Identifier: MIT
#pragma once

namespace perfplug::arm64 {

// The same in instructions, in DWARF and in enum perf_event_arm_regs.
constexpr unsigned x29 = 29, x30 = 30, sp = 31;

} // namespace perfplug::arm64
