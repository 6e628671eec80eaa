// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace perfplug {

// Narrows a search in a sorted vector down to a few neighbours. In a compiler's tables, a binary
// search would miss the cache at most steps.
template <class T, uint64_t T::*Address>
class AddressIndex {
public:
    AddressIndex() = default;
    explicit AddressIndex(const std::vector<T>& sorted) {
        constexpr size_t per_bucket = 4;
        if (sorted.size() < 16 * per_bucket) return;
        lowest_ = sorted.front().*Address;
        shift_ = std::bit_width((sorted.back().*Address - lowest_) / (sorted.size() / per_bucket));
        for (uint32_t at = 0; at < sorted.size(); ++at)
            firsts_.resize(bucket_of(sorted[at].*Address) + 1, at);
        firsts_.push_back(sorted.size());
    }

    // How many of the vector's elements have this address or a lower one.
    size_t count_up_to(const std::vector<T>& sorted, uint64_t address) const {
        auto first = sorted.begin(), last = sorted.end();
        if (!firsts_.empty() && address >= lowest_) {
            const size_t bucket = std::min<uint64_t>(bucket_of(address), firsts_.size() - 2);
            first = sorted.begin() + firsts_[bucket];
            last = sorted.begin() + firsts_[bucket + 1];
        }
        return std::ranges::upper_bound(first, last, address, {}, Address) - sorted.begin();
    }

private:
    uint64_t bucket_of(uint64_t address) const { return (address - lowest_) >> shift_; }

    uint64_t lowest_ = 0;
    unsigned shift_ = 0;
    std::vector<uint32_t> firsts_; // of each bucket, and the end
};

} // namespace perfplug
