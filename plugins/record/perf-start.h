// SPDX-License-Identifier: MIT
#pragma once

#include <memory>

#include "plugins/record/perf-process.h"
#include "plugins/record/request.h"

namespace perfplug::record {

// Starts perf with the best settings that the machine allows, or throws an Error with the cause and
// the remedy. `workload` is the process of the request's command, if it has one.
std::unique_ptr<PerfProcess> start_perf(const Host& host, const Request& request,
                                        std::optional<pid_t> workload);

} // namespace perfplug::record
