// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <memory_resource>

#include "common/base/prefetch.h"
#include "host/stacks/chain-index.h"

namespace perfplug {

// A cache that grows up to a bound. A new key pushes out the oldest of those that share its set.
template <class Value>
class RecentChains {
public:
    explicit RecentChains(std::pmr::memory_resource* memory) : sets_(memory) { clear(); }

    void clear() { resize(first_bits); }

    void prefetch(ChainKey key) const { prefetch_line(&sets_[index_of(key)]); }

    const Value* find(ChainKey key) const {
        const Value* found = nullptr;
        for (const Slot& slot : sets_[index_of(key)].slots)
            found = slot.check == check_of(key) ? &slot.value : found;
        return found;
    }

    // Growing empties it.
    void add(ChainKey key, const Value& value) {
        if (++added_ > sets_.size() && bits_ < last_bits) resize(bits_ + step_bits);
        auto& slots = sets_[index_of(key)].slots;
        slots = {{{check_of(key), value}, slots[0], slots[1], slots[2]}};
    }

private:
    static constexpr unsigned first_bits = 8, step_bits = 3, last_bits = 17;

    struct Slot {
        uint64_t check = 0;
        Value value{};
    };
    struct alignas(cache_line) Set {
        std::array<Slot, 4> slots;
    };

    static uint64_t check_of(ChainKey key) { return key.high | uint64_t{1} << 63; } // never 0
    size_t index_of(ChainKey key) const { return key.low >> (64 - bits_); }

    void resize(unsigned bits) {
        std::pmr::vector<Set>(size_t{1} << bits, sets_.get_allocator()).swap(sets_);
        bits_ = bits;
        added_ = 0;
    }

    unsigned bits_ = first_bits;
    uint64_t added_ = 0;
    std::pmr::vector<Set> sets_;
};

} // namespace perfplug
