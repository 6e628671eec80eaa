// SPDX-License-Identifier: MIT
// perf's options that choose samples.
#pragma once

#include <set>

#include "common/perf-data/records.h"
#include "host/options/time-ranges.h"
#include "host/stacks/symbolizer.h"

namespace perfplug {

class SampleFilter {
public:
    SampleFilter(const Options& options, const Header& header);

    bool any() const { return any_; }
    std::span<const TimeRange> times() const { return times_; }
    bool names_event(const Event& event) const { return !events_.empty() && accept_event(event); }
    bool accept_time(uint64_t time) const;
    // By all but its time. `ip` is the frame of the sample's own address.
    bool accept(const Sample& sample, const perfplug_thread& thread, const perfplug_frame& ip,
                Symbolizer& symbolizer);

private:
    using Ranges = std::vector<ClosedRange>;
    using Names = std::set<std::string, std::less<>>;

    static Ranges parse_numbers(const Options& options, const char* option);
    bool accept_event(const Event& event) const;
    bool accept_module(const Module& module) const;
    bool accept_place(const perfplug_frame& ip, Symbolizer& symbolizer) const;

    Names comms_, dsos_, symbols_;
    std::string events_;
    Ranges pids_, tids_, cpus_;
    std::vector<TimeRange> times_;
    bool any_;
    IdTable<std::optional<bool>> by_event_, by_thread_, by_place_;
};

} // namespace perfplug
