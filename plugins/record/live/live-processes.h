// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/file.h"
#include "common/base/hash-map.h"
#include "common/perf-data/records.h"
#include "plugins/record/live/frame-exchange.h"
#include "plugins/record/live/live-process.h"

namespace perfplug::record {

// Finds the runtimes in the recorded processes, as those map, fork, exec and exit.
class LiveProcesses {
public:
    LiveProcesses(Host host, FrameExchange& exchange) : host_(host), exchange_(exchange) {}

    // For a map of code. `file` is the mapped one.
    void on_map(const MapRecord& map, const std::shared_ptr<const FileDescriptor>& file);
    void on_fork(const TaskRecord& fork);
    // At an exec, or when its last thread has exited.
    void forget(int32_t pid);
    void forget_thread(int32_t pid, int32_t tid) { exchange_.forget_thread(pid, tid); }

    // Null if it has no runtime that we can read.
    LiveProcess* find(int32_t pid) const;

private:
    struct Examined {
        std::weak_ptr<const FileDescriptor> file; // so that its address is not used again
        std::shared_ptr<const RuntimeFile> runtime;
    };

    void add(int32_t pid, const MappedRuntime& mapped);

    Host host_;
    FrameExchange& exchange_;
    HashMap<const FileDescriptor*, Examined> files_;
    HashMap<int32_t, std::shared_ptr<LiveProcess>> processes_;
};

} // namespace perfplug::record
