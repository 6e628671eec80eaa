// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <set>

#include "common/base/id-table.h"
#include "common/plugin/host.h"
#include "common/runtimes/runtime.h"

namespace perfplug::record {

// Notes the sampled processes of the runtimes that --runtime-flags would give names.
class RuntimeWatch {
public:
    explicit RuntimeWatch(Host host) : host_(host) {}

    void on_frame(const perfplug_frame& frame, const perfplug_sample& sample);
    // The names of the runtimes that have a process for which `is_unnamed` holds.
    template <class Predicate>
    std::vector<std::string_view> runtimes_with(Predicate is_unnamed) const {
        std::vector<std::string_view> names;
        for (const auto& entry : processes_) {
            const Processes& seen = entry.second;
            if (std::ranges::any_of(seen.pids,
                                    [&](int32_t pid) { return is_unnamed(*seen.runtime, pid); }))
                names.push_back(entry.first);
        }
        return names;
    }

private:
    struct Processes {
        const Runtime* runtime = nullptr;
        std::set<int32_t> pids;
    };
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
