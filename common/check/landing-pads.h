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

    explicit LandingPads(const Image& image);

    const std::vector<GuardedRange>& ranges() const { return ranges_; }
    // Where an exception from the instruction at `address` lands, or 0.
    uint64_t pad_for(uint64_t address) const;

private:
    void read_table(const Image& image, const FrameEntry& entry, uint64_t& budget);

    std::vector<GuardedRange> ranges_;
};

} // namespace perfplug::check
