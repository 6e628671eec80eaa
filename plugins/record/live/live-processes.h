// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/file.h"
#include "common/base/hash-map.h"
#include "common/perf-data/records.h"
#include "plugins/record/jit/jit-processes.h"
#include "plugins/record/live/frame-exchange.h"
#include "plugins/record/live/live-process.h"
#include "plugins/record/request.h"

namespace perfplug::record {

// Finds the runtimes in the recorded processes, as those map, fork, exec and exit.
class LiveProcesses {
public:
    LiveProcesses(Host host, const perfplug_recording& recording, const Request& request,
                  FrameExchange& exchange);

    // Our flags have this runtime write its files, so they go when its process has.
    void clean_up_after(const Runtime& runtime) { flagged_.insert(&runtime); }

    // Before each record. Frees the processes that have gone, once their samples are through.
    void on_time(uint64_t record_time);
    // For a map of code. `file` is the mapped one.
    void on_map(const MapRecord& map, const std::shared_ptr<const FileDescriptor>& file);
    void on_fork(const TaskRecord& fork);
    void on_exit(const TaskRecord& exit);
    // At an exec, or when it has gone.
    void forget(int32_t pid);
    // At a file's end: the names of its generated code that was listed only later.
    JitMapTexts take_late_names();
    // When the command has ended.
    void clean_up();

    // Null if it has neither a runtime nor generated code.
    LiveProcess* find(int32_t pid) const;

private:
    struct Examined {
        std::weak_ptr<const FileDescriptor> file; // so that its address is not used again
        std::shared_ptr<const RuntimeFile> runtime;
    };

    LiveProcess& process(int32_t pid);
    void add(int32_t pid, const MappedRuntime& mapped);
    void retire(int32_t pid);
    void clean_up_after(int32_t pid, LiveProcess& process) const;

    Host host_;
    FrameExchange& exchange_;
    JitProcesses jits_;
    HashMap<const FileDescriptor*, Examined> files_;
    HashMap<int32_t, std::shared_ptr<LiveProcess>> processes_;
    HashSet<const Runtime*> flagged_;
    HashSet<int32_t> without_main_thread_, gone_;
    uint64_t time_ = 0, next_sweep_ = 0; // monotonic
};

} // namespace perfplug::record
