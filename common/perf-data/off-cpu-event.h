// SPDX-License-Identifier: MIT
// The event of `perf record --off-cpu` and `perfplug record --off-cpu`.
#pragma once

#include "common/perf-data/header.h"
#include "common/perf-data/sample-parts.h"

namespace perfplug {

// The period of its samples is the time that their thread slept, in nanoseconds.
constexpr std::string_view off_cpu_event_name = "offcpu-time";

// From 6.16, perf puts these samples together in a BPF program.
inline bool has_off_cpu_payload(const Event& event) {
    return event.attr.type == PERF_TYPE_SOFTWARE && event.attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
           (event.attr.sample_type & PERF_SAMPLE_RAW) && event.name == off_cpu_event_name;
}

// The raw data of such a sample. The thread's cgroup follows.
struct OffCpuPayload {
    // Throws OutOfBounds.
    OffCpuPayload(Bytes raw, std::endian order) {
        Cursor cursor(raw, order);
        thread = cursor.take(word_size);
        nanoseconds = cursor.u64();
        chain = take_chain(cursor);
    }

    Bytes thread; // a pid and a tid
    uint64_t nanoseconds;
    Bytes chain;
};

} // namespace perfplug
