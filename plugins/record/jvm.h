// SPDX-License-Identifier: MIT
#pragma once

#include "common/plugin/host.h"

namespace perfplug::record {

inline constexpr std::string_view preserve_frame_pointer = "-XX:+PreserveFramePointer";

bool is_running_jvm(int32_t pid);
// Whether there are JVMs among these processes, and all were started with that flag.
bool all_jvms_keep_frame_pointers(std::span<const int32_t> pids);

// Has a running JVM write its perf map, or tells the user how to.
void ask_for_perf_map(const Host& host, int32_t pid);

} // namespace perfplug::record
