// SPDX-License-Identifier: MIT
#include "common/symbols/jit-map.h"

#include "tests/fuzz/symbol-lookups.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    perfplug::fuzz::look_up_all(perfplug::parse_jit_map({data, data + size}).symbols);
    return 0;
}
