// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace perfplug::x86 {

// DWARF's numbers.
constexpr unsigned rbp = 6, rsp = 7, rip = 16;

// In the order of enum perf_event_x86_regs.
inline constexpr std::string_view perf_names[] = {
    "AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",  "FLAGS", "CS",  "SS",
    "DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",   "R14", "R15"};

struct Register {
    std::string_view name;
    int sampled; // enum perf_event_x86_regs
};

// The hooks of these names, for an array of Register in DWARF's order.
template <const auto& Table>
int sampled(unsigned number) {
    return number < std::size(Table) ? Table[number].sampled : -1;
}
template <const auto& Table>
std::string register_name(unsigned number) {
    return number < std::size(Table) ? std::string(Table[number].name)
                                     : fmt::format("reg{}", number);
}

} // namespace perfplug::x86
