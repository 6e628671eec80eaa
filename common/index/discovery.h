// SPDX-License-Identifier: MIT
// Finds functions by their instructions, in code that neither CFI nor a symbol covers.
#pragma once

#include "common/index/functions.h"

namespace perfplug {

// The code that none of `known`, which is by address, covers. It leaves out the PLT.
std::vector<Text> code_between(const Arch& arch, const ElfView& elf,
                               std::span<const Function> known);

// Gives all such code to some function, at the risk of a false start; or nothing, if there is
// too much of it.
// Both lists are by address. `starts` are known to be entries of functions.
std::optional<std::vector<Function>> discover_functions(const Arch& arch, const ElfView& elf,
                                                        std::span<const Function> known,
                                                        std::vector<uint64_t> starts);

} // namespace perfplug
