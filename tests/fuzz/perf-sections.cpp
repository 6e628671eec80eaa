// SPDX-License-Identifier: MIT
// One header section. The first byte is its number, plus 128 if it is big-endian.
#include "common/perf-data/attr.h"
#include "common/perf-data/features.h"
#include "common/perf-data/header-builder.h"

using namespace perfplug;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    constexpr uint8_t big_endian = 128;
    Cursor input(bytes_of(data, size), std::endian::native);
    const uint8_t kind = input.u8();
    Header header;
    header.order = byte_order(kind & big_endian);
    Problems problems;
    HeaderBuilder builder(header, problems);
    builder.add_event(input.rest(), {});
    builder.add_feature(kind % big_endian, {input.rest().begin(), input.rest().end()});
    builder.settle_names();
    Cursor strings(input.rest(), header.order);
    read_strings(strings);
    return 0;
} catch (const OutOfBounds&) {
    return 0;
}
