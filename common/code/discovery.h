// SPDX-License-Identifier: MIT
// Finds functions by their instructions, in code that neither CFI nor a symbol covers.
#pragma once

#include "common/code/functions.h"

namespace perfplug {

// Both lists are by address. `starts` are known to be entries of functions.
std::vector<Function> discover_functions(const Arch& arch, const ElfView& elf,
                                         std::span<const Function> known,
                                         std::vector<uint64_t> starts);

} // namespace perfplug
