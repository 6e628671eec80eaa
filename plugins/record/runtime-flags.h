// SPDX-License-Identifier: MIT
// What runtimes that we can't read need so that their code has frames and names. Each flag can
// change what a program does, so they are set only with --runtime-flags.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/plugin/host.h"
#include "common/runtimes/runtime.h"

namespace perfplug::record {

struct RuntimeSetting {
    const Runtime* runtime;
    RuntimeFlag added; // in front of what the user set there

    std::string text() const { return fmt::format("{}={}", added.variable, added.flag); }
};

// For this command. Any program may start a runtime, so they don't depend on which it is.
std::vector<RuntimeSetting> runtime_settings(const std::vector<std::string>& command);
void tell_of_settings(const Host& host, const std::vector<RuntimeSetting>& settings);

// Our environment with those changes, as NAME=VALUE.
std::vector<std::string> environment_with(const std::vector<RuntimeSetting>& settings);

// A runtime's flag for frames is on no command line of ours if it is in our environment, or was
// given to processes that run already. The second gives those that all such processes have.
std::vector<RuntimeSetting> frame_flags_in_environment();
std::vector<std::string> frame_flags_of(const std::set<int32_t>& pids);

// Whether a running process has its runtime's flag for a perf map, or that for frames.
bool was_told_to_be_profiled(const Runtime& runtime, int32_t pid);

} // namespace perfplug::record
