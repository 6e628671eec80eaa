// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"
#include "plugins/flamegraph/graph.h"

namespace perfplug {

// For each of the host's tallies, its index in Graph::tallies.
using TallyIds = HashMap<const perfplug_tally*, uint32_t>;

// The strip of time has at most this many slices, each 1, 2 or 5 times a power of ten long.
constexpr uint64_t most_slices = 400;
uint64_t slice_length(uint64_t duration);

// When the tallies of one recording grew.
class SampleLog {
public:
    void add(const perfplug_sample& sample);
    void append_moments(const TallyIds& ids, std::vector<Moment>& moments) const;

private:
    // A tally's counts just before a sample. What the sample added shows in the next reading, also
    // if its weight came later, as the length of a wait does.
    struct Reading {
        const perfplug_tally* tally;
        uint64_t time, samples, weight;
    };

    void thin_out();

    std::vector<Reading> readings_;
    size_t limit_ = 1 << 19;
    uint64_t start_ = 0, duration_ = 0;
};

} // namespace perfplug
