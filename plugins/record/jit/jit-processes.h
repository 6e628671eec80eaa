// SPDX-License-Identifier: MIT
// Makes a JitProcess for each process that maps generated code, and keeps what those leave behind.
#pragma once

#include "common/perf-data/features.h"
#include "common/perf-data/records.h"
#include "plugins/record/jit/jit-process.h"

namespace perfplug::record {

class JitProcesses {
public:
    // Both times are of day: when we started, and the earliest that a recorded process did.
    JitProcesses(Host host, const perfplug_recording& recording, time_t start, time_t oldest);

    uint64_t monotonic(uint64_t record_time) { return context_.clock.monotonic(record_time); }

    // Whether on_map() has a use for it.
    static bool concerns(const MapRecord& map);
    // `process` is made if it is null.
    void on_map(const MapRecord& map, std::shared_ptr<JitProcess>& process);
    std::shared_ptr<JitProcess> fork(const std::shared_ptr<JitProcess>& parent, int32_t pid,
                                     uint64_t time);
    // It will have no more samples.
    void retire(const std::shared_ptr<JitProcess>& process);
    // Once all have been retired: the names of code that was listed only after its samples.
    JitMapTexts take_late_names();

private:
    bool gather_late_names(JitProcess& process);

    JitContext context_;
    time_t start_, oldest_;
    std::vector<std::shared_ptr<JitProcess>> without_files_; // another program may yet write one
    JitMapTexts late_names_;
};

} // namespace perfplug::record
