// SPDX-License-Identifier: MIT
// /proc/kallsyms, a copy of it, or System.map: "ADDRESS TYPE name", then "[module]" if in one.
#pragma once

#include <map>
#include <optional>

#include "common/symbols/symbol-table.h"

namespace perfplug {

struct Kallsyms {
    SymbolTable kernel; // keeps the text that all names here point into
    std::map<std::string_view, SymbolTable> modules; // by "[name]"
    std::optional<uint64_t> anchor_address;
    std::vector<uint64_t> map_ends; // where one version of perf or another ends the kernel's map
    size_t bad_lines = 0;
    size_t hidden_lines = 0; // with address 0, as kernel.kptr_restrict has it
};

Kallsyms parse_kallsyms(std::string text, std::string_view anchor_name);

} // namespace perfplug
