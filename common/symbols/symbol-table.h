// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfplug {

struct Symbol {
    uint64_t start = 0, end = 0;
    const char* name = ""; // not demangled; lasts as long as the table and its ELF file
};

// Names by address, with one name chosen among aliases as perf does.
class SymbolTable {
public:
    const Symbol* find(uint64_t address) const;
    bool empty() const { return symbols_.empty(); }

private:
    std::vector<Symbol> symbols_;
    std::deque<std::string> texts_;
};

// As perf prints a C++ or Rust name; any other name is returned as it is.
std::string demangle(const char* name);

} // namespace perfplug
