// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>

#include "common/plugin/host.h"

namespace perfplug {

// The events that have samples, in the recording's order.
inline std::vector<const perfplug_event*> sampled_events(const perfplug_profile& profile) {
    std::vector<const perfplug_event*> events;
    for (const perfplug_tally* tally : tallies_of(profile)) {
        const auto place =
            std::ranges::lower_bound(events, tally->event->id, {}, &perfplug_event::id);
        if (place == events.end() || *place != tally->event) events.insert(place, tally->event);
    }
    return events;
}

} // namespace perfplug
