// SPDX-License-Identifier: MIT
#pragma once

#include <memory_resource>
#include <vector>

#include "host/stacks/chain-index.h"

namespace perfplug {

// A cache of fixed size, in which a new key pushes out whichever had its slot.
template <class Value>
class RecentChains {
public:
    explicit RecentChains(std::pmr::memory_resource* memory) : slots_(memory) { clear(); }

    void clear() { slots_.assign(size_t{1} << bits_, {}); }

    [[gnu::always_inline]] void prefetch_slot(ChainKey key) const {
        __builtin_prefetch(&slots_[index_of(key)]);
    }
    [[gnu::always_inline]] bool prefetch_value(ChainKey key) const {
        constexpr size_t line = 64;
        const auto* value = reinterpret_cast<const char*>(find(key));
        for (size_t at = 0; value && at < sizeof(Value) + line - 1; at += line)
            __builtin_prefetch(value + at);
        return value;
    }

    Value* find(ChainKey key) const {
        const Slot& slot = slots_[index_of(key)];
        return slot.check == key.high ? slot.value : nullptr;
    }

    // It starts small, and is emptied when it grows.
    void add(ChainKey key, Value& value) {
        if (++added_ > slots_.size() / 2 && bits_ < last_bits) {
            bits_ += step_bits;
            clear();
        }
        slots_[index_of(key)] = {key.high, &value};
    }

private:
    static constexpr unsigned step_bits = 3, last_bits = 19;

    struct Slot {
        uint64_t check = 0;
        Value* value = nullptr;
    };

    size_t index_of(ChainKey key) const { return key.low >> (64 - bits_); }

    unsigned bits_ = last_bits - 3 * step_bits;
    uint64_t added_ = 0;
    std::pmr::vector<Slot> slots_;
};

} // namespace perfplug
