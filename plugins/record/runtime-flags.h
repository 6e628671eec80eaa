// SPDX-License-Identifier: MIT
// What Java, Node and Python need so that their functions have frames and names. Each flag can
// change what a program does, so they are set only with --runtime-flags.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/plugin/host.h"
#include "common/runtimes/runtime.h"

namespace perfplug::record {

struct RuntimeSetting {
    std::string variable;
    std::string added; // in front of what the user set there

    std::string text() const { return variable + '=' + added; }
};

// For this command. Any program may start a runtime, so they don't depend on which it is.
std::vector<RuntimeSetting> runtime_settings(const std::vector<std::string>& command);
void tell_of_settings(const Host& host, const std::vector<RuntimeSetting>& settings);

// Our environment with those changes, as NAME=VALUE.
std::vector<std::string> environment_with(const std::vector<RuntimeSetting>& settings);

// The user has asked a runtime for its map as well, and so will expect to find it.
bool user_wants_perf_maps(const std::vector<std::string>& command);

bool has_runtime_flags(const Runtime& runtime);
// The runtime in this file, if it is of a version whose code the flags would name.
const Runtime* runtime_that_flags_name(const ElfView& elf);

// Node's flag also has it start a log, isolate-ADDRESS-PID-v8.log. Removes those that are in this
// folder, unless the user's own flags have put more in them.
void remove_node_logs(const std::string& folder, const std::set<int32_t>& pids);

} // namespace perfplug::record
