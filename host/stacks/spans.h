// SPDX-License-Identifier: MIT
// Samples that stand for a span of a thread's time, and the wake-ups that end its sleeps.
#pragma once

#include <perfplug/plugin.h>

#include <optional>

#include "common/base/id-table.h"
#include "common/perf-data/records.h"
#include "host/options/time-ranges.h"

namespace perfplug {

class Spans {
public:
    explicit Spans(const Header& header);

    bool any() const { return any_; }
    const Event* wakeup_event() const { return wakeup_event_; } // or null

    // 0 unless it stands for the time up to its own. Older perf gives its sleeps no real times.
    uint64_t duration_of(const Sample& sample) const {
        if (!any_ || !is_span_.peek(sample.event->index) || sample.time > INT64_MAX) return 0;
        return std::min(sample.period, sample.time);
    }
    uint8_t state_of(const Sample& sample) const {
        if (!any_) return PERFPLUG_NO_STATE;
        const bool is_plain_sleep = !sample.state && is_sleep_.peek(sample.event->index);
        return is_plain_sleep ? uint8_t{PERFPLUG_ASLEEP} : sample.state;
    }

    // The parts of a span that lie in `ranges`, which are in order and apart.
    std::vector<Sample> parts_within(const Sample& sample, std::span<const TimeRange> ranges) const;

private:
    bool any_ = false;
    const Event* wakeup_event_ = nullptr;
    IdTable<uint8_t> is_span_, is_sleep_; // by event
};

// From the start of the earliest span to the last sample, if the recording tells or can be read
// twice. Unless `needs_end`, the end may be wrong.
std::optional<ClosedRange> find_extent(const Header& header, bool needs_end);

} // namespace perfplug
