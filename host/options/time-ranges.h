// SPDX-License-Identifier: MIT
// The value of --time.
#pragma once

#include <string_view>
#include <vector>

#include "common/perf-data/header.h"

namespace perfplug {

// Both ends belong to it.
struct ClosedRange {
    uint64_t first = 0, last = UINT64_MAX;
};

// In nanoseconds. Takes every spelling that perf does, but for text that perf ignores in silence.
std::vector<ClosedRange> parse_time_ranges(std::string_view text, const Header& header);

} // namespace perfplug
