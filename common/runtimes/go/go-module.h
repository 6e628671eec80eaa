// SPDX-License-Identifier: MIT
// Finds Go's moduledata, which has the addresses that the table of functions counts from. Its
// members move between versions, so this gives its words, and the caller verifies which is which.
#pragma once

#include "common/elf/elf-file.h"

namespace perfplug {

// For each pointer to the table, the words that follow it.
std::vector<std::vector<uint64_t>> find_go_modules(const ElfView& elf, uint64_t table);

} // namespace perfplug
