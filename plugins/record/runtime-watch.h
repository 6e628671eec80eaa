// SPDX-License-Identifier: MIT
// Counts the samples in which a runtime's own functions don't show, and why not.
#pragma once

#include <map>

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "plugins/record/live/live-process.h"

namespace perfplug::record {

class RuntimeWatch {
public:
    struct Counts {
        const Runtime* runtime = nullptr;
        uint64_t samples = 0;                  // of its processes
        uint64_t unwound = 0;                  // from a dump, which a reader needs
        uint64_t with_gaps = 0;                // that its reader left
        uint64_t only_c = 0;                   // in its interpreter, whose frames were not read
        uint64_t generated = 0;                // in code that is in no binary
        std::map<int32_t, uint64_t> unnamed{}; // those of them where none of it has a name, by pid
    };

    explicit RuntimeWatch(Host host) : host_(host) {}

    void on_sample(const perfplug_sample& sample, const LiveProcess& process);
    // Those whose code a reader has named, but for some frames.
    std::vector<int32_t> partly_named() const;
    // When a file is complete.
    void forget_processes();
    // By the runtime's name.
    const std::map<std::string_view, Counts>& counts() const { return counts_; }

private:
    struct File {
        bool is_known = false;
        const Runtime* runtime = nullptr;
    };

    const Runtime* interpreter_at(const perfplug_frame& frame, bool takes_dumps);

    Host host_;
    IdTable<File> files_; // by module
    std::map<std::string_view, Counts> counts_;
    struct Naming {
        bool has_names = false, has_unnamed = false;
    };
    HashMap<int32_t, Naming> read_processes_;
};

} // namespace perfplug::record
