// SPDX-License-Identifier: MIT
// Weights of different events can't be added up, so outputs with one weight a stack take one event.
#pragma once

#include <algorithm>

#include "common/plugin/host.h"

namespace perfplug {

// The recording's first event that has samples, with a note if others have some too. Null if there
// are no samples.
inline const perfplug_event* first_event(const Host& host, const perfplug_profile& profile) {
    std::vector<const perfplug_event*> events;
    for (const perfplug_tally* tally : tallies_of(profile)) {
        if (tally->event->id >= events.size()) events.resize(tally->event->id + 1);
        events[tally->event->id] = tally->event;
    }
    std::erase(events, nullptr);
    if (events.size() > 1) {
        std::string others = events[1]->name;
        for (const perfplug_event* event : std::span(events).subspan(2))
            others.append(", ").append(event->name);
        host.say(PERFPLUG_NOTE, "showing only the event {}; -e picks another: {}", events[0]->name,
                 others);
    }
    return events.empty() ? nullptr : events[0];
}

} // namespace perfplug
