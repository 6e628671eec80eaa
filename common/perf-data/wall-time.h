// SPDX-License-Identifier: MIT
// The events of `perfplug record --wall`; docs/repaired-files.md has the format.
#pragma once

#include <perfplug/plugin.h>

#include <cstdint>
#include <string_view>

namespace perfplug {

// Each sample stands for the nanoseconds of its period, which end at its time.
constexpr std::string_view wall_event_name = "wall-time";
// Its sample is the waker's. It comes just before that of the sleep which it ended, with the same
// time and period, and has the sleeper's tid as its address.
constexpr std::string_view wakeup_event_name = "wakeup";

constexpr unsigned state_count = PERFPLUG_ON_CHILD + 1;

// An event may have many ids. Ours has one for each state, which costs a sample nothing.
constexpr uint64_t first_state_id = 0x7066737400000000;

constexpr uint64_t id_of_state(perfplug_state state) {
    return first_state_id + state;
}

constexpr perfplug_state state_of_id(uint64_t id) {
    return id - first_state_id < state_count ? perfplug_state(id - first_state_id)
                                             : PERFPLUG_NO_STATE;
}

constexpr bool is_asleep(uint64_t state) {
    return state >= PERFPLUG_ASLEEP;
}

} // namespace perfplug
