// SPDX-License-Identifier: MIT
#pragma once

#include <cstdlib>

#include "common/symbols/symbol-table.h"

namespace perfplug::fuzz {

// Each symbol's first address must have a name, and every name must end inside its line.
inline void look_up_all(const SymbolTable& table) {
    for (const Symbol& symbol : table.all()) {
        if (symbol.start < symbol.end && !table.find(symbol.start)) std::abort();
        if (std::string_view(symbol.name).find('\n') != std::string_view::npos) std::abort();
    }
}

} // namespace perfplug::fuzz
