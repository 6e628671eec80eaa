// SPDX-License-Identifier: MIT
// The tasks that exist now, from /proc.
#pragma once

#include <string>
#include <vector>

#include "plugins/record/sampler/plan.h"

namespace perfplug::record {

struct ExistingTask {
    int32_t pid = 0, tid = 0;
    bool is_named = false; // by the user, or a thread of such a process
};

// Those that the plan is about, process by process. With whole CPUs, that is all.
std::vector<ExistingTask> tasks_of(const SamplerPlan& plan);

} // namespace perfplug::record
