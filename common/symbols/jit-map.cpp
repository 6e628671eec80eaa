// SPDX-License-Identifier: MIT
#include "common/symbols/jit-map.h"

#include "common/symbols/symbol-lines.h"

namespace perfplug {

JitMap parse_jit_map(std::string text) {
    NameStore names;
    std::vector<Symbol> symbols;
    size_t bad_lines = 0;
    for (SymbolLines lines(names.keep(std::move(text))); lines.next();) {
        const auto start = lines.hex_number(), size = lines.hex_number();
        if (start && size && !lines.rest().empty())
            symbols.push_back(
                {*start, *start + std::max<uint64_t>(*size, 1), lines.terminate(lines.rest())});
        else
            ++bad_lines;
    }
    return {SymbolTable(std::move(symbols), std::move(names)), bad_lines};
}

} // namespace perfplug
