// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "common/symbols/demangle.h"
#include "common/symbols/nested-ranges.h"

namespace perfplug {

struct Symbol {
    uint64_t start = 0, end = 0;
    const char* name = ""; // not demangled; lasts as long as the table and its ELF file
    uint8_t binding = 0;   // STB_*
    bool is_label = false; // it has no type: the code before it may run on into it
};

// Text that symbols' names point into. Moving it keeps them valid; copying would not.
class NameStore {
public:
    NameStore() = default;
    NameStore(NameStore&&) = default;
    NameStore& operator=(NameStore&&) = default;

    std::string& keep(std::string text) { return texts_.emplace_back(std::move(text)); }

private:
    std::deque<std::string> texts_;
};

// Names by address.
class SymbolTable {
public:
    SymbolTable() = default;
    explicit SymbolTable(std::vector<Symbol> symbols, NameStore names = {});

    // The innermost symbol around an address, or null.
    const Symbol* find(uint64_t address) const { return symbols_.find(address); }
    bool empty() const { return all().empty(); }
    std::span<const Symbol> all() const { return symbols_.all(); } // by address

private:
    NestedRanges<Symbol> symbols_;
    NameStore names_;
};

// perf ranks aliases by the names that it would print.
enum class Spelling { mangled, demangled };

// Between two names of one thing: few leading underscores win, then length.
bool is_better_name(std::string_view name, std::string_view held);

// Sorts symbols, lets each that has no size reach to the next, and keeps one of each set of
// aliases, all as perf does.
void settle(std::vector<Symbol>& symbols, Spelling spelling);

} // namespace perfplug
