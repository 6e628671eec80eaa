// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/flamegraph/graph.h"

namespace perfplug {

// The strip of time has at most this many slices, each 1, 2 or 5 times a power of ten long.
constexpr uint64_t most_slices = 400;
uint64_t slice_length(uint64_t duration);

// When the tallies of one recording grew.
class SampleLog {
public:
    void add(const perfplug_sample& sample);
    // Says which of the graph's tallies this is. Those without a number are left out.
    void number(const perfplug_tally* tally, uint32_t id) { numbers_.emplace_back(tally, id); }
    // The host's tallies may be gone by now.
    void move_into(Graph& graph, std::span<Amount> remainders);

private:
    // A tally's counts just before a sample. What the sample added shows in the next reading, also
    // if its weight came later, as the length of a wait does.
    struct Reading {
        const perfplug_tally* tally;
        uint64_t time, samples, weight;
    };

    void thin_out();

    std::vector<std::pair<const perfplug_tally*, uint32_t>> numbers_;
    std::deque<Reading> readings_;
    size_t tally_count_ = 0, limit_ = 1 << 19;
    uint64_t start_ = 0, duration_ = 0;
};

} // namespace perfplug
