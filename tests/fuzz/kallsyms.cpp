// SPDX-License-Identifier: MIT
#include "common/symbols/kallsyms.h"

#include "tests/fuzz/symbol-lookups.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const auto parsed = perfplug::parse_kallsyms({data, data + size}, "_text");
    perfplug::fuzz::look_up_all(parsed.kernel);
    for (const auto& [name, table] : parsed.modules) perfplug::fuzz::look_up_all(table);
    return 0;
}
