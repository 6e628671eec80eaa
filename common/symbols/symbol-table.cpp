// SPDX-License-Identifier: MIT
#include "common/symbols/symbol-table.h"

#include <elf.h>

#include <cstring>
#include <tuple>

namespace perfplug {
namespace {

// The last symbol has no successor to end it: it gets the rest of its page and one more.
uint64_t end_of_last(uint64_t start) {
    constexpr uint64_t page = 4096;
    const uint64_t end = (start + 2 * page - 1) & ~(page - 1);
    return end > start ? end : UINT64_MAX;
}

auto rank_of_kind(const Symbol& symbol) {
    return std::tuple(symbol.end > symbol.start, symbol.binding != STB_WEAK,
                      symbol.binding == STB_GLOBAL);
}

auto rank_of_name(std::string_view name) {
    return std::pair(-int64_t(std::min(name.find_first_not_of('_'), name.size())), name.size());
}

bool is_better(const Symbol& alias, const Symbol& held, Spelling spelling) {
    if (rank_of_kind(alias) != rank_of_kind(held)) return rank_of_kind(alias) > rank_of_kind(held);
    if (std::strcmp(alias.name, held.name) == 0) return false;
    return spelling == Spelling::mangled
               ? is_better_name(alias.name, held.name)
               : is_better_name(demangle(alias.name), demangle(held.name));
}

} // namespace

SymbolTable::SymbolTable(std::vector<Symbol> symbols, NameStore names)
    : symbols_(std::move(symbols)), names_(std::move(names)) {}

bool is_better_name(std::string_view name, std::string_view held) {
    if (rank_of_name(name) != rank_of_name(held)) return rank_of_name(name) > rank_of_name(held);
    return held.starts_with("SyS") || held.starts_with("compat_SyS"); // old system call wrappers
}

void settle(std::vector<Symbol>& symbols, Spelling spelling) {
    NestedRanges<Symbol>::sort_by_start(symbols);
    size_t kept = 0;
    for (size_t i = 0; i < symbols.size(); ++i) {
        Symbol symbol = symbols[i];
        if (symbol.end == symbol.start)
            symbol.end = i + 1 < symbols.size() ? symbols[i + 1].start : end_of_last(symbol.start);
        if (kept == 0 || symbols[kept - 1].start != symbol.start)
            symbols[kept++] = symbol;
        else if (is_better(symbol, symbols[kept - 1], spelling))
            symbols[kept - 1] = symbol;
    }
    symbols.resize(kept);
}

} // namespace perfplug
