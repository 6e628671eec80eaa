// SPDX-License-Identifier: MIT
#include "common/symbols/demangle.h"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    perfplug::demangle(std::string(data, data + size).c_str());
    return 0;
}
