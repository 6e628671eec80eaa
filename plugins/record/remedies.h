// SPDX-License-Identifier: MIT
// What to tell the user when the kernel refuses, to us or to perf.
#pragma once

#include <string>

#include "common/plugin/host.h"
#include "plugins/record/sampling.h"

namespace perfplug::record {

inline constexpr std::string_view kernel_is_left_out =
    "time in the kernel is left out; it takes root, or kernel.perf_event_paranoid at 1 or less";
inline constexpr std::string_view locked_memory_remedy =
    "raise `ulimit -l` or kernel.perf_event_mlock_kb";

// Each is the highest kernel.perf_event_paranoid that allows it.
enum class Privilege : uint8_t { whole_cpus, kernel, own_tasks };

// `tid` is the task that was refused, or 0.
std::string explain_lack_of_permission(Privilege needed, int32_t tid);
// For any other error of perf_event_open.
std::string explain_refusal(int error, std::string_view event);

void tell_if_cramped(const Host& host, const MachineLimits& limits, const Sampling& chosen);

} // namespace perfplug::record
