// SPDX-License-Identifier: MIT
// What perf copied from tracefs: a file's TRACING_DATA section, or a pipe's record of that name.
#pragma once

#include <vector>

#include "common/base/bytes.h"

namespace perfplug {

// Views point into the section.
struct TracingData {
    struct Format {
        std::string_view system;
        std::string_view text; // events/SYSTEM/NAME/format
    };
    // A constant string of the kernel's, which events give by its address.
    struct KernelString {
        uint64_t address;
        std::string_view text;
    };

    std::endian order = std::endian::native;
    int long_size = 0; // the kernel's
    std::vector<Format> formats;
    std::vector<KernelString> strings;
};

struct DamagedTracingData : Error {
    using Error::Error;
};

// Throws DamagedTracingData, which says what is wrong with the section.
TracingData parse_tracing_data(Bytes section);

} // namespace perfplug
