// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "common/base/address-index.h"

namespace perfplug {

// Ranges of addresses, [start, end), that may nest or overlap.
template <class Range>
class NestedRanges {
public:
    NestedRanges() = default;
    explicit NestedRanges(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
        sort_by_start(ranges_);
        index_ = Index(ranges_);
        outer_.reserve(ranges_.size());
        for (const Range& range : ranges_) outer_.push_back(last_beyond(range.end, outer_.size()));
    }

    // Of the ranges that hold `address`, the one that starts last; among equals, the last given.
    const Range* find(uint64_t address) const {
        const size_t count = last_beyond(address, index_.count_up_to(ranges_, address));
        return count ? &ranges_[count - 1] : nullptr;
    }

    std::span<const Range> all() const { return ranges_; }

    static void sort_by_start(std::vector<Range>& ranges) {
        if (!std::ranges::is_sorted(ranges, {}, &Range::start))
            std::ranges::stable_sort(ranges, {}, &Range::start);
    }

private:
    using Index = AddressIndex<Range, &Range::start>;

    // Shortens the first `count` ranges until the last of them ends after `address`.
    size_t last_beyond(uint64_t address, size_t count) const {
        while (count && ranges_[count - 1].end <= address) count = outer_[count - 1];
        return count;
    }

    std::vector<Range> ranges_;
    Index index_;
    std::vector<uint32_t> outer_; // for each range, last_beyond() its end
};

} // namespace perfplug
