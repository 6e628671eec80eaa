// SPDX-License-Identifier: MIT
// Where exceptions enter a function: the call-site tables in .gcc_except_table.
#pragma once

#include "common/check/image.h"

namespace perfplug::check {

class LandingPads {
public:
    struct GuardedRange {
        uint64_t start = 0, end = 0, pad = 0;
    };

    LandingPads(const Image& image, std::span<const FrameEntry> entries);

    const std::vector<GuardedRange>& sites() const { return sites_; }
    // Where an exception from the instruction at `address` lands, or 0.
    uint64_t pad_for(uint64_t address) const;

private:
    void read_table(const Image& image, const FrameEntry& entry, uint64_t& budget);

    std::vector<GuardedRange> sites_;
};

} // namespace perfplug::check
