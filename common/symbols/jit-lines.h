// SPDX-License-Identifier: MIT
// The source lines in a file that `perf inject --jit` wrote. Its one unit has no ranges, functions
// or folder, and defines its files amid the rows. elfutils 0.194 crashes on that.
#pragma once

#include <vector>

#include "common/elf/elf-file.h"

namespace perfplug {

struct JitLine {
    uint64_t address = 0;
    const char* file = nullptr; // null where the code ends
    uint32_t line = 0;
};

// In order of address. Empty for a damaged file, or one of another kind.
std::vector<JitLine> read_jit_lines(const ElfView& elf);

} // namespace perfplug
