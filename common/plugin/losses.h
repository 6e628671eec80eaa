// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include "common/perf-data/losses.h"

namespace perfplug {

inline Losses losses_of(const perfplug_profile& profile) {
    return {profile.recorded_samples, profile.dropped_samples, profile.damaged_samples,
            profile.is_cut_off != 0};
}

} // namespace perfplug
