// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include <span>

#include "common/base/json.h"

namespace perfplug {

using Tallies = std::span<const perfplug_tally* const>;

struct Amount {
    uint64_t weight = 0, samples = 0;

    Amount& operator+=(const Amount& other) {
        weight += other.weight;
        samples += other.samples;
        return *this;
    }
};

inline Amount amount_of(const perfplug_tally& tally) {
    return {tally.weight, tally.samples};
}

// Of a function, a line or the like: the samples taken in it, and those with it on their stack.
struct Cost {
    Amount self, total;
    const perfplug_tally* last_charged = nullptr;

    // A stack counts once, however often it passes through. Its leaf must come first.
    void charge(const perfplug_tally& tally, bool is_leaf) {
        if (last_charged == &tally) return;
        last_charged = &tally;
        total += amount_of(tally);
        if (is_leaf) self += amount_of(tally);
    }

    Cost& operator+=(const Cost& other) {
        self += other.self;
        total += other.total;
        return *this;
    }
};

inline void add_members(JsonWriter& json, const Cost& cost) {
    json.add({{"self", cost.self.weight},
              {"total", cost.total.weight},
              {"self_samples", cost.self.samples},
              {"total_samples", cost.total.samples}});
}

} // namespace perfplug
