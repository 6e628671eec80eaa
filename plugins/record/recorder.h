// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/record/capture.h"
#include "plugins/record/output-file.h"
#include "plugins/record/runtime-settings.h"
#include "plugins/record/supervisor.h"

namespace perfplug::record {

// One run of `perfplug record`, from starting perf to the last words.
class Recorder {
public:
    // Starts perf and the command, and has the host read perf's stream.
    Recorder(Host host, Request request);

    void begin(const perfplug_recording& recording);
    bool wants(const perfplug_sample& sample) const;
    void add(const perfplug_record& record);
    // Completes the file.
    void finish();
    // Waits for the command, whose exit status becomes ours. Throws if the recording broke off.
    void report();

private:
    void prepare_command();
    std::optional<pid_t> workload_pid();
    void ask_jvms(const std::set<int32_t>& pids) const;
    void read_from_perf() const;
    void show_progress();
    std::string describe_write_failure();
    void explain_lack_of_samples(int status) const;
    void sum_up(int status);

    Host host_;
    Request request_;
    OutputFile output_;
    std::vector<RuntimeSetting> settings_;
    std::optional<Workload> workload_;
    std::unique_ptr<PerfProcess> perf_;
    std::optional<Supervisor> supervisor_;
    std::optional<Capture> capture_;
    Clock::time_point next_progress_;
    std::string failure_;
};

} // namespace perfplug::record
