// SPDX-License-Identifier: MIT
// What `record` says of its result.
#pragma once

#include "plugins/record/capture.h"

namespace perfplug::record {

std::string describe_counts(const Capture& capture);
// The processes that were recorded, and go on.
void name_survivors(const Host& host, const std::vector<int32_t>& pids);
void sum_up(const Host& host, const Request& request, const OutputFile& output, Capture& capture);

} // namespace perfplug::record
