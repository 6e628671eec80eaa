// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include <bit>
#include <optional>

namespace perfplug {

// A user register of a sample, by its bit in sample_regs_user; nothing for -1.
inline std::optional<uint64_t> sampled_register(const perfplug_sample& sample, int bit) {
    const uint64_t recorded = sample.event->sample_regs_user;
    if (!sample.registers || bit < 0 || !(recorded >> bit & 1)) return std::nullopt;
    return sample.registers[std::popcount(recorded & ((uint64_t{1} << bit) - 1))];
}

} // namespace perfplug
