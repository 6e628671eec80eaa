// SPDX-License-Identifier: MIT
// What shares are shares of, and how far they can be trusted.
#pragma once

#include "common/profile/coverage.h"
#include "common/profile/time-split.h"
#include "common/terminal/screen.h"

namespace perfplug {

struct Summary {
    std::string event, weight_name, unit;
    Amount all; // with the unsampled time
    Coverage coverage;
    uint64_t trusted_samples = 0, trusted_weight = 0;
    std::optional<TimeSplit> split; // if it is wall-clock time
    uint64_t hidden_idle_time = 0;
    bool has_chains = false;
    bool folds_runtime = false;
    std::vector<std::string_view> unseen_languages; // of which only the interpreter shows
    // How many samples of equal weight would be as precise as these (Kish, 1965).
    double effective_samples = 0;

    uint64_t samples() const { return all.samples - coverage.unsampled.samples; }
    // The trusted part and the whole: in samples, or else in wall-clock time.
    std::pair<uint64_t, uint64_t> trust() const {
        return split ? std::pair(trusted_weight, all.weight - coverage.unsampled.weight)
                     : std::pair(trusted_samples, samples());
    }
};

std::vector<const perfplug_tally*> tallies_of(const perfplug_profile& profile,
                                              const perfplug_event* event);

// Of one event's tallies.
Summary summarize(const Host& host, const perfplug_profile& profile, Tallies tallies);

// One line after `label`, and more if samples or frames are left out.
void print(Screen& screen, const Summary& summary, std::string_view label = "");
void add_members(JsonWriter& json, const Summary& summary);

} // namespace perfplug
