// SPDX-License-Identifier: MIT
// The header section in which `perfplug record` keeps the perf maps of JITs.
#include "common/perf-data/features.h"

#include <cstdlib>

using namespace perfplug;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    Cursor section(bytes_of(data, size), std::endian::little);
    const JitMapTexts maps = decode_jit_names(section);
    const std::vector<uint8_t> swapped = encode_jit_names(maps, std::endian::big);
    Cursor again(swapped, std::endian::big);
    if (decode_jit_names(again) != maps) std::abort();
    return 0;
} catch (const OutOfBounds&) {
    return 0;
}
