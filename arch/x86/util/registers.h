// SPDX-License-Identifier: MIT
#pragma once

namespace perfplug::x86 {

// DWARF's numbers.
constexpr unsigned rbp = 6, rsp = 7, rip = 16;

} // namespace perfplug::x86
