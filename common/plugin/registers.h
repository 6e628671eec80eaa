// SPDX-License-Identifier: MIT
#pragma once

#include <linux/perf_event.h>
#include <perfplug/plugin.h>

#include <bit>
#include <optional>

namespace perfplug {

inline bool copies_stack(const perfplug_event* event) {
    return event->sample_type & PERF_SAMPLE_STACK_USER;
}

// A user register of a sample, by its bit in sample_regs_user; nothing for -1.
inline std::optional<uint64_t> sampled_register(const perfplug_sample& sample, int bit) {
    const uint64_t recorded = sample.event->sample_regs_user;
    if (!sample.registers || bit < 0 || !(recorded >> bit & 1)) return std::nullopt;
    return sample.registers[std::popcount(recorded & ((uint64_t{1} << bit) - 1))];
}

// Of the process whose registers a sample has.
inline unsigned word_size_of(const perfplug_sample& sample) {
    return sample.registers_abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
}

} // namespace perfplug
