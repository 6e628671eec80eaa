// SPDX-License-Identifier: MIT
// Wall-clock time by what the threads did.
#pragma once

#include "common/profile/wait-view.h"

namespace perfplug {

struct TimeSplit {
    uint64_t running = 0, runnable = 0, on_disk = 0, idle = 0, otherwise_asleep = 0;

    void add(const Wait& wait, uint64_t weight);
    uint64_t asleep() const { return on_disk + idle + otherwise_asleep; }
    uint64_t whole() const { return running + runnable + asleep(); }
};

TimeSplit split_time(Tallies tallies, WaitView& view);

// "1.00 s running (25.0%), ..."
std::string describe(const TimeSplit& split);
void add_members(JsonWriter& json, const TimeSplit& split);

} // namespace perfplug
