// SPDX-License-Identifier: MIT
#pragma once

#include <string_view>

namespace perfplug::x86 {

// DWARF's numbers.
constexpr unsigned rbp = 6, rsp = 7, rip = 16;

// In the order of enum perf_event_x86_regs.
inline constexpr std::string_view perf_names[] = {
    "AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",  "FLAGS", "CS",  "SS",
    "DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",   "R14", "R15"};

} // namespace perfplug::x86
