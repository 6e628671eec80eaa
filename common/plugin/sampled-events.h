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

// Weights of different events can't be added up, so outputs with one weight a stack take the first,
// with a note. Null if there are no samples.
inline const perfplug_event* first_event(const Host& host, const perfplug_profile& profile) {
    const std::vector<const perfplug_event*> events = sampled_events(profile);
    std::string others;
    for (size_t i = 1; i < events.size(); ++i) others.append(i > 1 ? ", " : "") += events[i]->name;
    if (events.size() > 1)
        host.say(PERFPLUG_NOTE, "showing only the event {}; -e picks another: {}", events[0]->name,
                 others);
    return events.empty() ? nullptr : events[0];
}

} // namespace perfplug
