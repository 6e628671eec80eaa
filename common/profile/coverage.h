// SPDX-License-Identifier: MIT
// What a profile's stacks don't cover: samples that were lost, and time that had none.
#pragma once

#include <vector>

#include "common/perf-data/losses.h"
#include "common/profile/cost.h"

namespace perfplug {

struct Coverage {
    Losses losses; // of the whole recording: no filter can tell what a lost sample was
    Amount unsampled;
    uint64_t weight = 0; // of the events that have unsampled time, with that time

    // From 0 to 1.
    double lost_share() const;
    double unsampled_share() const;
};

// Of some of a profile's tallies.
Coverage assess_coverage(const perfplug_profile& profile, Tallies tallies);

// A clause on each kind of loss that there is: "12.0% of the samples were lost".
std::vector<std::string> describe_losses(const Losses& losses);
// Those, and one on unsampled time.
std::vector<std::string> describe_gaps(const Coverage& coverage);
void add_members(JsonWriter& json, const Coverage& coverage);

} // namespace perfplug
