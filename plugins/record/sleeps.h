// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <set>
#include <vector>

#include "common/perf-data/event-table.h"
#include "common/plugin/host.h"

namespace perfplug::record {

// For --off-cpu. Holds the sample of a thread that leaves its CPU until it is back. That sample
// then gets the time of waking, which keeps the file in order, and the time asleep as its period.
class Sleeps {
public:
    struct Sleep {
        std::vector<uint8_t> record;
        const SampleLayout* layout = nullptr;
        uint64_t start = 0;
        uint8_t verdict = PERFPLUG_WHOLE;
        bool has_left = false; // its switch record has come
        uint64_t end = 0;
    };

    void begin(const perfplug_sample& sample, Bytes record, const SampleLayout& layout);
    // Takes a SWITCH or SWITCH_CPU_WIDE record, and returns the sleep that it ends.
    std::optional<Sleep> on_switch(const perfplug_record& record);
    void on_exit(int32_t tid);
    // Those of the threads that still sleep.
    std::vector<Sleep> end_all(uint64_t time);

private:
    std::map<int32_t, Sleep> sleeps_; // by thread
    std::set<int32_t> exited_;
};

} // namespace perfplug::record
