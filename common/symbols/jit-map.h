// SPDX-License-Identifier: MIT
// perf-PID.map, in which a JIT compiler lists its code: "START SIZE name", the numbers in hex.
#pragma once

#include "common/symbols/symbol-table.h"

namespace perfplug {

struct JitMap {
    SymbolTable symbols;
    size_t bad_lines = 0;
};

JitMap parse_jit_map(std::string text);

} // namespace perfplug
