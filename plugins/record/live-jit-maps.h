// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <set>

#include "common/base/file.h"
#include "common/perf-data/features.h"
#include "common/perf-data/records.h"
#include "common/plugin/host.h"

namespace perfplug::record {

// Finds the perf maps of the recorded processes while those live, and reads them at the end, when
// they are complete.
class LiveJitMaps {
public:
    // Maps that were last written before `oldest` are those of earlier processes with the same ids.
    explicit LiveJitMaps(time_t oldest) : oldest_(oldest) {}

    void on_map(const MapRecord& map);
    void on_fork(const TaskRecord& fork);
    void on_frame(const perfplug_frame& frame, int32_t pid);

    bool has_sampled_code_of(int32_t pid) const { return sampled_.contains(pid); }
    // The lines that name sampled code.
    JitMapTexts read_sampled_names() const;

    // These two remove what --runtime-flags had the processes write. A map stays if its process
    // lives.
    void remove_logs() const;
    void remove_maps() const;

private:
    struct JitProcess {
        int32_t inner_pid = 0; // as it knows itself
        // A container's /tmp, which stays readable through this when the container has gone.
        FileDescriptor own_tmp;
    };

    void watch(int32_t pid);
    void note_working_folder(int32_t pid);
    static std::string path_of_map(const JitProcess& process);
    std::string read_map(const JitProcess& process) const;
    std::string sampled_lines(std::string_view text) const;

    time_t oldest_;
    std::map<int32_t, JitProcess> processes_;
    std::set<int32_t> sampled_;
    // Of parents too, since a short-lived process is gone before we can look.
    std::set<std::string> working_folders_ = {"."};
    std::set<uint64_t> addresses_; // of all processes, because a fork inherits code
};

} // namespace perfplug::record
