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

// Finds values by their member `key`. A slot holds half of the key, so that a look-up seldom
// touches another value.
template <class Value>
class ChainIndex {
public:
    explicit ChainIndex(std::pmr::memory_resource* memory) : slots_(size_t{1} << bits_, memory) {}

    Value* find(ChainKey key) const {
        for (size_t at = home_of(key.low); slots_[at].value; at = after(at))
            if (slots_[at].low == key.low && slots_[at].value->key == key) return slots_[at].value;
        return nullptr;
    }

    void add(Value& value) {
        if (++count_ > slots_.size() / 4 * 3) grow();
        place({value.key.low, &value});
    }

private:
    struct Slot {
        uint64_t low = 0;
        Value* value = nullptr;
    };

    // By the high bits, so that growing reads and writes in order.
    size_t home_of(uint64_t low) const { return low >> (64 - bits_); }
    size_t after(size_t at) const { return (at + 1) & (slots_.size() - 1); }

    void place(Slot slot) {
        size_t at = home_of(slot.low);
        while (slots_[at].value) at = after(at);
        slots_[at] = slot;
    }

    void grow() {
        std::pmr::vector<Slot> old(2 * slots_.size(), slots_.get_allocator());
        old.swap(slots_);
        ++bits_;
        for (const Slot& slot : old)
            if (slot.value) place(slot);
    }

    unsigned bits_ = 10;
    size_t count_ = 0;
    std::pmr::vector<Slot> slots_;
};

} // namespace perfplug
