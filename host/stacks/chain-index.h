// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <memory_resource>
#include <vector>

#include "common/base/prefetch.h"
#include "host/base/memory.h"

namespace perfplug {

// Chains are told apart by a 128-bit hash alone, so that they needn't be kept or compared.
struct ChainKey {
    uint64_t low = 0, high = 0;
    bool operator==(const ChainKey&) const = default;
};

// Values by their key, and by a number that counts up from 0. They never move.
template <class Value>
class ChainIndex {
public:
    static constexpr uint32_t none = UINT32_MAX;

    explicit ChainIndex(Memory& memory) : arena_(memory), slots_(&memory) { clear(); }

    Value& operator[](uint32_t number) const { return keyed(number).value; }

    // These two fetch what find() will read, one step each.
    void prefetch_slot(ChainKey key) const { prefetch_line(&slots_[home_of(hash_of(key))]); }
    void prefetch_value(ChainKey key) const {
        find_if(key, [](const Keyed& likely) {
            prefetch_lines(&likely, sizeof likely);
            return true;
        });
    }

    uint32_t find(ChainKey key) const {
        return find_if(key, [&](const Keyed& likely) { return likely.key == key; });
    }

    // The new value is all zeros.
    uint32_t add(ChainKey key) {
        if (count_ % page_size == 0) pages_.push_back(arena_.room_for<Keyed>(page_size));
        if (count_ >= slots_.size() / 4 * 3) grow();
        new (&keyed(count_)) Keyed{key, {}};
        place({hash_of(key), count_});
        return count_++;
    }

    // Frees what only find() needs, which then finds nothing.
    void forget_keys() {
        bits_ = first_bits;
        std::pmr::vector<Slot>(size_t{1} << bits_, slots_.get_allocator()).swap(slots_);
    }
    void clear() {
        forget_keys();
        pages_.clear();
        arena_.clear();
        count_ = 0;
    }

private:
    static constexpr uint32_t page_size = 64;
    static constexpr unsigned first_bits = 10;

    struct Keyed {
        ChainKey key;
        Value value;
    };
    // With a part of the key, so that a look-up seldom touches another value.
    struct Slot {
        uint32_t hash = 0, number = none;
    };

    Keyed& keyed(uint32_t number) const { return pages_[number / page_size][number % page_size]; }
    static uint32_t hash_of(ChainKey key) { return key.low >> 32; }
    // By the high bits, so that growing reads and writes in order.
    size_t home_of(uint32_t hash) const { return hash >> (32 - bits_); }
    size_t after(size_t at) const { return (at + 1) & (slots_.size() - 1); }

    uint32_t find_if(ChainKey key, auto is_wanted) const {
        const uint32_t hash = hash_of(key);
        for (size_t at = home_of(hash); slots_[at].number != none; at = after(at))
            if (slots_[at].hash == hash && is_wanted(keyed(slots_[at].number)))
                return slots_[at].number;
        return none;
    }

    void place(Slot slot) {
        size_t at = home_of(slot.hash);
        while (slots_[at].number != none) at = after(at);
        slots_[at] = slot;
    }

    void grow() {
        std::pmr::vector<Slot> old(2 * slots_.size(), slots_.get_allocator());
        old.swap(slots_);
        ++bits_;
        for (const Slot& slot : old)
            if (slot.number != none) place(slot);
    }

    Arena arena_;
    std::vector<Keyed*> pages_;
    std::pmr::vector<Slot> slots_;
    unsigned bits_ = first_bits;
    uint32_t count_ = 0;
};

} // namespace perfplug
