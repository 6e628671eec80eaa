// SPDX-License-Identifier: MIT
// What is said of a recording once it has been read.
#pragma once

#include "common/plugin/host.h"
#include "host/base/messages.h"
#include "host/loader/plugin.h"

namespace perfplug {

struct SampleCounts {
    uint64_t seen = 0, kept = 0, marked = 0, unchecked = 0, unsampled = 0; // samples
    uint64_t unreadable_records = 0;

    // Of the samples that --time dropped: how many, and the time that they cover.
    uint64_t untimely = 0, earliest = UINT64_MAX, latest = 0;

    void add_untimely(uint64_t start, uint64_t end);
    void add(std::span<const perfplug_tally* const> tallies);
    // `command` may be null.
    void say(Messages& messages, const std::string& path, const Plugin* command) const;
};

} // namespace perfplug
