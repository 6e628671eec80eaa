// SPDX-License-Identifier: MIT
// Whether a row's change is more than chance would give.
#pragma once

#include "common/profile/summary.h"

namespace perfplug {

// One row in one measure, as shares of each recording's own whole.
struct Observed {
    std::vector<double> before;
    double after = 0;
};

struct Significance {
    double chance = 1;           // of a change this large, either way, if the work is the same
    bool is_from_spread = false; // the runs' differences count for more than sampling does
};

// With one old recording, only sampling is known to be noise. Several show how far runs differ.
class NoiseTest {
public:
    NoiseTest(std::span<const Summary* const> before, const Summary& after, bool is_absolute);

    // The row's shares as they are compared: with --absolute, of the old recordings' mean whole.
    double mean_before(const Observed& row) const;
    double after(const Observed& row) const { return row.after * after_scale_; }
    // Before test(): a few runs say little of one row's spread, so the others' is heeded too.
    void learn_spread(std::span<const Observed> rows);
    Significance test(const Observed& row) const;

private:
    double chance_by_sampling(const Observed& row) const;
    double sampling_variance(const Observed& row) const;
    double variance_of_runs(const Observed& row) const;

    bool is_absolute_;
    std::vector<double> scales_; // of each old recording's whole to the mean one
    double after_scale_ = 1;
    double old_count_ = 0, new_count_; // of effective samples
    double usual_excess_ = 1;          // of a row's variance over that of sampling
};

// How many times as many samples would make a change of that chance pass a test at `level`.
double samples_needed(double chance, double level);

} // namespace perfplug
