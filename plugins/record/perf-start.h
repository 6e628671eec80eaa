// SPDX-License-Identifier: MIT
#pragma once

#include <memory>

#include "plugins/record/perf-process.h"
#include "plugins/record/request.h"

namespace perfplug::record {

inline constexpr std::string_view kernel_is_left_out =
    "time in the kernel is left out; it takes root, or kernel.perf_event_paranoid at 1 or less";

// Starts perf with the best settings that the machine allows, or throws an Error with the cause and
// the remedy. `workload` is the process of the request's command, if it has one.
std::unique_ptr<PerfProcess> start_perf(const Host& host, const Request& request,
                                        std::optional<pid_t> workload);

// How a perf that has failed ended, and what it said.
std::string describe_failure(const PerfProcess& perf);

// As they would be typed in a shell.
std::string shell_words(const WordList& words);

} // namespace perfplug::record
