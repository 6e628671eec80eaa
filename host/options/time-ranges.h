// SPDX-License-Identifier: MIT
// The value of --time.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace perfplug {

// Both ends belong to it.
struct ClosedRange {
    uint64_t first = 0, last = UINT64_MAX;
};

struct TimeRange : ClosedRange {
    uint64_t end = UINT64_MAX; // of the time that it covers; its last moment may be the next one's
};

// The times of a recording's start and, if that is asked for, of its end. It throws if it can't
// tell.
using FindExtent = std::function<ClosedRange(bool needs_end)>;

// In nanoseconds, in order and apart. Takes every spelling that perf does, but for text that perf
// ignores in silence, and times with a unit, which count from the start.
std::vector<TimeRange> parse_time_ranges(std::string_view text, const FindExtent& find_extent);

} // namespace perfplug
