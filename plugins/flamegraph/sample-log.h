// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/flamegraph/graph.h"

namespace perfplug {

// The strip of time has at most this many slices, each 1, 2 or 5 times a power of ten long.
constexpr uint64_t most_slices = 400;
uint64_t slice_length(uint64_t duration);

// Makes moments that each lie in one slice, or else start with one and have no samples.
void cut_spans_at_slices(Graph& graph);

// When the tallies of one recording grew.
class SampleLog {
public:
    void add(const perfplug_sample& sample);
    // Says which of the graph's tallies this is. Those without a number are left out.
    void number(const perfplug_tally* tally, uint32_t id) { numbers_.emplace_back(tally, id); }
    // The host's tallies may be gone by now.
    void move_into(Graph& graph);

private:
    // A tally's counts just before a sample. What the sample added shows in the next reading, also
    // if its weight came later, as the length of a wait does.
    struct Reading {
        const perfplug_tally* tally;
        uint64_t time : 63, is_span : 1; // the time is 0 if unknown, and a span's end
        uint64_t samples, weight;
    };

    uint64_t since_start(uint64_t time) const { return time - std::min(time, start_); }
    void thin_out();

    std::vector<std::pair<const perfplug_tally*, uint32_t>> numbers_;
    std::deque<Reading> readings_;
    size_t tally_count_ = 0, limit_ = 1 << 19;
    uint64_t start_ = 0, end_ = 0;
};

} // namespace perfplug
