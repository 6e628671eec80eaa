// SPDX-License-Identifier: MIT
#pragma once

#include "common/repaired-file/repaired-copy.h"
#include "plugins/record/live-binaries.h"
#include "plugins/record/live/live-processes.h"
#include "plugins/record/output-file.h"
#include "plugins/record/request.h"
#include "plugins/record/restater.h"
#include "plugins/record/runtime-watch.h"
#include "plugins/record/wall/wall-writer.h"

namespace perfplug::record {

struct CaptureCounts {
    uint64_t written = 0, trusted = 0;
    uint64_t unsampled = 0; // stand-ins for time that no sample covers; not among the written
    // The kernel tells of losses as they happen, and perf again at the end.
    uint64_t lost_so_far = 0, lost_at_end = 0;

    uint64_t lost() const { return std::max(lost_so_far, lost_at_end); }
};

// Turns the source's stream into the repaired file, and gathers what that will need to be named.
class Capture {
public:
    // `workload` is the process of the request's command, if it has one.
    Capture(Host host, const Request& request, const perfplug_recording& recording,
            OutputFile& output, std::optional<pid_t> workload, LiveProcesses& processes,
            Source& source);

    // Until its exec, the command's process runs our code.
    bool is_before_exec(int32_t pid) const { return pid == awaiting_exec_; }
    void add(const perfplug_record& record);
    void forget_frames() {
        if (wall_) wall_->forget_frames();
    }
    // `end_time` is when the recording stopped, or 0.
    void finish(uint64_t end_time, const Losses& losses);

    const CaptureCounts& counts() const { return counts_; }
    // Null unless waits are followed. Their samples are not among the other counts.
    const WallCounts* wall_counts() const { return wall_ ? &wall_->counts() : nullptr; }
    uint64_t size() { return copy_->writer().size(); }
    const RuntimeWatch& runtimes() const { return runtimes_; }
    // After finish(): whether that process has listed its code since it was sampled.
    bool has_late_names(int32_t pid) const;
    // The processes below the command that have not exited.
    std::vector<int32_t> surviving_children() const;
    // The names of those that the kernel didn't let us follow into.
    const std::set<std::string>& closed_programs() const { return closed_programs_; }
    // After a write failure: makes a complete file of what fitted. False if nothing did.
    bool salvage();
    // Empty while all is well. Afterwards, nothing more is written.
    const std::string& write_failure() const { return write_failure_; }

private:
    void start_file();
    void store_late_names();
    void complete_file();
    void switch_file_at(uint64_t time);
    void add_sample(const perfplug_record& record);
    bool take_note_of(const perfplug_record& view);
    void take_note_of_comm(const CommRecord& comm);
    void take_note_of_fork(const TaskRecord& fork);
    void take_note_of_exit(const TaskRecord& exit);
    bool take_note_of_map(const Record& record);
    void take_note_of_stack(const perfplug_sample& sample);

    Host host_;
    const Request& request_;
    const perfplug_recording& recording_;
    OutputFile& output_;
    std::optional<RepairedCopy> copy_;
    Restater restater_;
    uint64_t first_time_ = 0, file_end_ = 0; // by the samples' clock, with --switch-output
    LiveProcesses& processes_;
    LiveBinaries binaries_;
    JitMapTexts jit_names_;
    RuntimeWatch runtimes_;
    std::optional<WallWriter> wall_;
    std::set<int32_t> children_;
    std::map<int32_t, std::string> awaiting_maps_; // the programs in an exec, by process
    std::set<std::string> closed_programs_;
    std::optional<pid_t> awaiting_exec_;
    CaptureCounts counts_;
    uint64_t latest_time_ = 0;
    std::string write_failure_;
};

} // namespace perfplug::record
