// SPDX-License-Identifier: MIT
// How many samples a recording lacks, beside those that it has.
#pragma once

#include <linux/perf_event.h>

#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug {

// plugin.h describes these as members of perfplug_profile.
struct Losses {
    uint64_t recorded = 0, dropped = 0, damaged = 0;
    bool is_cut_off = false;

    uint64_t lost() const { return dropped + damaged; }
    uint64_t taken() const { return recorded + lost(); }
};

// No count is larger, so that a few can be added up.
constexpr uint64_t most_lost_samples = uint64_t{1} << 60;

// FEATURE_LOSSES holds what a repaired file's own records don't tell, which is all but `dropped`.
// docs/repaired-files.md is the specification. Decoding throws OutOfBounds.
std::vector<uint8_t> encode_losses(const Losses& losses, std::endian order);
Losses decode_losses(Cursor& section);

// What sets the pace of a recording's samples, and so what can slow it.
class Pace {
public:
    void add_event(const perf_event_attr& attr, std::string_view name);

    // These follow "record": "with a lower -F", and "with a larger -m or a lower -F".
    std::string slower() const;
    std::string without_overflow() const;

private:
    bool has_rate_ = false, has_period_ = false, takes_every_occurrence_ = false;
};

} // namespace perfplug
