// SPDX-License-Identifier: MIT
// What runtimes need so that their functions have frames and names. Each flag can
// change what a program does, so they are set only with --runtime-flags.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/base/id-table.h"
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

// A runtime's flag for frames is on no command line of ours if it is in our environment, or was
// given to processes that run already. The second gives those that all such processes have.
std::vector<RuntimeSetting> frame_flags_in_environment();
std::vector<std::string> frame_flags_of(const std::set<int32_t>& pids);

// The logs that the flags had these processes start in this folder, unless they hold more.
void remove_idle_logs(const std::string& folder, const std::set<int32_t>& pids);

// Notes the sampled processes of the runtimes that --runtime-flags would give names.
class RuntimeWatch {
public:
    struct Processes {
        const Runtime* runtime = nullptr;
        std::set<int32_t> pids;
    };

    explicit RuntimeWatch(Host host) : host_(host) {}

    void on_frame(const perfplug_frame& frame, const perfplug_sample& sample);
    // By the runtime's name.
    const std::map<std::string_view, Processes>& seen() const { return processes_; }

private:
    struct Module {
        bool is_known = false;
        Processes* processes = nullptr;
        int32_t latest_pid = 0;
    };

    void note(const perfplug_module& file, int32_t pid);

    Host host_;
    std::set<int32_t> with_jit_code_;
    IdTable<Module> modules_;
    std::map<std::string_view, Processes> processes_;
};

} // namespace perfplug::record
