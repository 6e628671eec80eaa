// SPDX-License-Identifier: MIT
// JITs tell the time by the monotonic clock, and samples may go by any.
#pragma once

#include <perfplug/plugin.h>

#include <cstdint>

namespace perfplug::record {

uint64_t monotonic_now();

class SampleClock {
public:
    explicit SampleClock(const perfplug_event& event);

    // For each record as it comes.
    uint64_t monotonic(uint64_t time);

private:
    // perf's default clock can't be read. Its offset is at most the least delay that was seen.
    bool is_estimate_ = true;
    int64_t offset_ = INT64_MAX;
};

} // namespace perfplug::record
