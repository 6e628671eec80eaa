// SPDX-License-Identifier: MIT
// The callers or the callees of one function, merged over all stacks.
#pragma once

#include "common/profile/name-search.h"
#include "plugins/report/settings.h"

namespace perfplug {

enum class Direction { callers, callees };

struct Branch {
    uint32_t depth = 0;
    SubjectShare share;
    uint32_t folded = 0;                 // if not 0, it stands for so many small branches
    bool is_last = true, is_only = true; // among its siblings
};

struct CallTree {
    Direction direction;
    std::vector<Branch> branches; // depth first from the function itself, and largest first
};

// Siblings below the limit are folded into one branch, which is left out if it is below it too.
CallTree grow_tree(Tallies tallies, Subjects& subjects, const Found& function, Direction direction,
                   const Settings& settings);

} // namespace perfplug
