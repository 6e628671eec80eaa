// SPDX-License-Identifier: MIT
// One text, read as kallsyms, as a JIT's map file, as a mangled name and as perf's settings.
#include <cstdlib>

#include "common/symbols/demangle.h"
#include "common/symbols/kallsyms.h"
#include "common/symbols/perf-config.h"
#include "common/symbols/perf-maps.h"

using namespace perfplug;

namespace {

// Each symbol's first address must have a name, and every name must end inside its line.
void look_up_all(const SymbolTable& table) {
    for (const Symbol& symbol : table.all()) {
        if (symbol.start < symbol.end && !table.find(symbol.start)) std::abort();
        if (std::string_view(symbol.name).find('\n') != std::string_view::npos) std::abort();
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string text(data, data + size);
    const auto kallsyms = parse_kallsyms(text, "_text");
    look_up_all(kallsyms.kernel);
    for (const auto& [name, table] : kallsyms.modules) look_up_all(table);
    look_up_all(parse_jit_map(text).symbols);
    demangle(text.c_str());
    find_perf_setting(text, "buildid.dir");
    return 0;
}
