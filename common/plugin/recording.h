// SPDX-License-Identifier: MIT
// What plugins ask of a recording, its events and its samples.
#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <bit>

#include "common/perf-data/format.h"
#include "common/perf-data/losses.h"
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

// The name under which `perfplug record` has the host read its stream.
inline constexpr const char* live_recording_name = "record";

// Whether its processes are this machine's, and most likely still run.
inline bool is_live(const perfplug_recording& recording) {
    return recording.is_pipe && recording.path &&
           recording.path == std::string_view(live_recording_name);
}

// Both at one moment as the recording started, in nanoseconds. perf notes them only with -k.
struct ClockPair {
    uint64_t time_of_day, sample_time;
};

inline std::optional<ClockPair> recorded_clocks(const Host& host,
                                                const perfplug_recording& recording) {
    constexpr size_t version_and_clock = 8;
    const Bytes section = host.feature(FEATURE_CLOCK_DATA);
    if (section.size() < version_and_clock + sizeof(ClockPair)) return std::nullopt;
    Cursor cursor(section, byte_order(recording.big_endian), version_and_clock);
    return ClockPair{cursor.u64(), cursor.u64()};
}

inline Losses losses_of(const perfplug_profile& profile) {
    return {profile.recorded_samples, profile.dropped_samples, profile.damaged_samples,
            profile.is_cut_off != 0};
}

// The SIZE of --call-graph dwarf,SIZE, or 0.
inline uint32_t dump_size(const perfplug_event& event, std::endian order) {
    constexpr size_t offset = offsetof(perf_event_attr, sample_stack_user);
    if (event.attr_size < offset + sizeof(uint32_t)) return 0;
    return load<uint32_t>(static_cast<const uint8_t*>(event.attr) + offset, order);
}

inline bool copies_stack(const perfplug_event* event) {
    return event->sample_type & PERF_SAMPLE_STACK_USER;
}

// A user register of a sample, by its bit in sample_regs_user; nothing for -1.
inline std::optional<uint64_t> sampled_register(const perfplug_sample& sample, int bit) {
    const uint64_t recorded = sample.event->sample_regs_user;
    if (!sample.registers || bit < 0 || !(recorded >> bit & 1)) return std::nullopt;
    return sample.registers[std::popcount(recorded & ((uint64_t{1} << bit) - 1))];
}

// Of the process whose registers a sample has.
inline unsigned word_size_of(const perfplug_sample& sample) {
    return sample.registers_abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
}

} // namespace perfplug
