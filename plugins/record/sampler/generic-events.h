// SPDX-License-Identifier: MIT
// The events that the kernel knows by number on every machine, under perf's names for them.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perfplug::record {

struct GenericEvent {
    std::string name; // as it was given, with its modifiers
    uint32_t type = PERF_TYPE_SOFTWARE;
    uint64_t config = PERF_COUNT_SW_CPU_CLOCK;
    bool is_user_only = false, is_kernel_only = false; // by `:u` or `:k`
    uint8_t precision = 0;                             // the number of `p`s

    // Its count is in nanoseconds.
    bool is_clock() const;
    bool is_cycles() const;
    // The same event under another name and number.
    GenericEvent as(std::string_view other_name) const;
};

// Nothing for any other event, or for a modifier other than u, k and p.
std::optional<GenericEvent> generic_event(std::string_view name);

} // namespace perfplug::record
