// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <memory_resource>
#include <vector>

namespace perfplug {

// Chains are told apart by a 128-bit hash alone, so that they needn't be kept or compared.
struct ChainKey {
    uint64_t low = 0, high = 0;
    bool operator==(const ChainKey&) const = default;
};

// Finds entries by their member `key`. The table and the entries are far larger than any cache, so
// unlike a library's table this one lets a caller fetch both ahead of time.
template <class Entry>
class ChainIndex {
public:
    explicit ChainIndex(std::pmr::memory_resource* memory) : slots_(size_t{1} << bits_, memory) {}

    // Some time before find(), call the first of these, and later the second. Unless they are
    // inlined, gcc finds that they have no effect, and drops the calls.
    [[gnu::always_inline]] void prefetch_slot(ChainKey key) const {
        __builtin_prefetch(&slots_[home_of(key.low)]);
    }
    [[gnu::always_inline]] bool prefetch_entry(ChainKey key) const {
        size_t at = home_of(key.low);
        while (slots_[at].entry && slots_[at].low != key.low) at = after(at);
        if (const Entry* entry = slots_[at].entry) {
            __builtin_prefetch(entry);
            __builtin_prefetch(reinterpret_cast<const char*>(entry) + sizeof(Entry) / 2);
            __builtin_prefetch(reinterpret_cast<const char*>(entry) + sizeof(Entry) - 1);
        }
        return slots_[at].entry;
    }

    Entry* find(ChainKey key) const {
        for (size_t at = home_of(key.low); slots_[at].entry; at = after(at))
            if (slots_[at].low == key.low && slots_[at].entry->key == key) return slots_[at].entry;
        return nullptr;
    }

    void add(Entry& entry) {
        if (++count_ > slots_.size() / 4 * 3) grow();
        place({entry.key.low, &entry});
    }

private:
    struct Slot {
        uint64_t low = 0;
        Entry* entry = nullptr;
    };

    // By the high bits, so that growing reads and writes in order.
    size_t home_of(uint64_t low) const { return low >> (64 - bits_); }
    size_t after(size_t at) const { return (at + 1) & (slots_.size() - 1); }

    void place(Slot slot) {
        size_t at = home_of(slot.low);
        while (slots_[at].entry) at = after(at);
        slots_[at] = slot;
    }

    void grow() {
        std::pmr::vector<Slot> old(2 * slots_.size(), slots_.get_allocator());
        old.swap(slots_);
        ++bits_;
        for (const Slot& slot : old)
            if (slot.entry) place(slot);
    }

    unsigned bits_ = 10;
    size_t count_ = 0;
    std::pmr::vector<Slot> slots_;
};

} // namespace perfplug
