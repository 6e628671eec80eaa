// SPDX-License-Identifier: MIT
#include "common/symbols/kallsyms.h"

#include <elf.h>

#include "common/symbols/symbol-lines.h"

namespace perfplug {
namespace {

// The types are nm's. perf takes code and writable data, and leaves ARM's mapping symbols.
bool is_wanted(char type, std::string_view name) {
    return std::string_view("tTwWdDbB").find(type) != name.npos && name[0] != '$';
}

uint8_t binding_of(char type) {
    if (type == 'W') return STB_WEAK;
    return type >= 'A' && type <= 'Z' ? STB_GLOBAL : STB_LOCAL;
}

SymbolTable table_of(std::vector<Symbol> symbols, NameStore names = {}) {
    settle(symbols, Spelling::mangled);
    return SymbolTable(std::move(symbols), std::move(names));
}

} // namespace

Kallsyms parse_kallsyms(std::string text, std::string_view anchor_name) {
    Kallsyms result;
    NameStore names;
    constexpr size_t short_line = 32;
    std::vector<Symbol> kernel;
    kernel.reserve(text.size() / short_line);
    std::map<std::string_view, std::vector<Symbol>> modules;
    for (SymbolLines lines(names.keep(std::move(text))); lines.next();) {
        const auto address = lines.hex_number();
        const std::string_view type = lines.word(), name = lines.word(), module = lines.word();
        if (!address || type.size() != 1 || name.empty()) {
            ++result.bad_lines;
        } else if (*address == 0) {
            ++result.hidden_lines;
        } else {
            if (name == anchor_name && module.empty()) result.anchor_address = address;
            if (name == "_etext" || name == "_edata") result.map_ends.push_back(*address);
            if (!is_wanted(type[0], name)) continue;
            (module.empty() ? kernel : modules[module])
                .push_back({*address, *address, lines.terminate(name), binding_of(type[0])});
        }
    }
    for (auto& [module, symbols] : modules) result.modules[module] = table_of(std::move(symbols));
    result.kernel = table_of(std::move(kernel), std::move(names));
    return result;
}

} // namespace perfplug
