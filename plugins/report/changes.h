// SPDX-License-Identifier: MIT
// What grew and what shrank since one or more old recordings.
#pragma once

#include <cmath>

#include "plugins/report/noise.h"
#include "plugins/report/settings.h"

namespace perfplug {

struct Side {
    std::string name;
    Summary summary;
    std::vector<SubjectShare> shares;
};

// Of one measure. Shares run from 0 to 1; with --absolute, both are of the old whole. Of several
// old recordings, `before` is the mean.
struct ShareChange {
    double before = 0, after = 0;
    Significance significance{};
    bool is_noise = true;

    double growth() const { return after - before; }
};

// In the order in which they are listed.
enum class Trend { grew, shrank, appeared, vanished, noise };

// In rising order of gravity.
enum class Gate { passed, inconclusive, failed };

struct Change {
    const SubjectShare *before = nullptr, *after = nullptr; // one may be null
    std::vector<const SubjectShare*> runs = {}; // in each old recording; `before` is the first
    ShareChange self = {}, total = {};
    Trend trend = Trend::noise;
    Gate gate = Gate::passed;
    double times_longer = 0; // to record, if it is inconclusive

    const SubjectShare& share() const { return after ? *after : *before; }
    bool is_unsampled() const { return share().subject.function == "[unsampled]"; }
    double size() const { return std::max(std::abs(self.growth()), std::abs(total.growth())); }
    const ShareChange& step(Measure measure) const {
        return measure == Measure::self ? self : total;
    }
};

// By trend, and then largest first. They point into the sides.
std::vector<Change> compare(std::span<const Side> before, const Side& after,
                            const Settings& settings);

Gate gate_of(std::span<const Change> changes);

} // namespace perfplug
