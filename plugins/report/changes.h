// SPDX-License-Identifier: MIT
// What grew and what shrank between two recordings.
#pragma once

#include <cmath>

#include "common/profile/summary.h"
#include "plugins/report/settings.h"

namespace perfplug {

struct Side {
    std::string name;
    Summary summary;
    std::vector<SubjectShare> shares;
};

// Of one measure. Shares run from 0 to 1; with --absolute, both are of the old recording's whole.
struct ShareChange {
    double before = 0, after = 0;
    bool is_noise = true;

    double growth() const { return after - before; }
};

// In the order in which they are listed.
enum class Trend { grew, shrank, appeared, vanished, noise };

struct Change {
    const SubjectShare *before = nullptr, *after = nullptr; // one may be null
    ShareChange self = {}, total = {};
    Trend trend = Trend::noise;

    const SubjectShare& share() const { return after ? *after : *before; }
    double size() const { return std::max(std::abs(self.growth()), std::abs(total.growth())); }
    const ShareChange& step(Measure measure) const {
        return measure == Measure::self ? self : total;
    }
};

// By trend, and then largest first. They point into the sides.
std::vector<Change> compare(const Side& before, const Side& after, const Settings& settings);

bool is_past_threshold(const Change& change, const Settings& settings);

} // namespace perfplug
