// SPDX-License-Identifier: MIT
// A profile's self and total cost, by function or by any other keys.
#pragma once

#include "common/profile/cost.h"
#include "common/profile/subjects.h"

namespace perfplug {

struct SubjectShare {
    Subject subject;
    Cost cost;
    bool is_inlined = false;
};

// In order of first appearance. `subjects` must have the same grouping.
std::vector<SubjectShare> break_down(Tallies tallies, const Grouping& grouping, Subjects& subjects);

enum class Measure { self, total };

inline const Amount& measured(const Cost& cost, Measure measure) {
    return measure == Measure::self ? cost.self : cost.total;
}

// Largest first.
void sort_shares(std::vector<SubjectShare>& shares, Measure measure);

} // namespace perfplug
