// SPDX-License-Identifier: MIT
// Follows a list of frames from outside, while its thread runs on.
#pragma once

#include "common/runtimes/frame-list.h"
#include "common/runtimes/process-memory.h"

namespace perfplug {

struct LateCopy {
    std::vector<copied_frame> frames; // innermost first
    bool is_cut = false;
};

// Throws Unverified if the list can't be read. `likely_newest` is where an earlier copy began, or
// 0. If that is near, the pointer to the newest frame and the frame itself come from one instant.
LateCopy copy_late(const ProcessMemory& memory, const frame_list& list, uint64_t likely_newest);

} // namespace perfplug
