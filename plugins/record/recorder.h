// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/record/capture.h"
#include "plugins/record/output-file.h"
#include "plugins/record/runtime-flags.h"
#include "plugins/record/supervisor.h"

namespace perfplug::record {

// One run of `perfplug record`, from opening the events to the last words.
class Recorder {
public:
    // Starts the source and the command, and has the host read the source's stream.
    Recorder(Host host, Request request);

    void begin(const perfplug_recording& recording);
    bool wants(const perfplug_sample& sample) const;
    void add(const perfplug_record& record);
    // Completes the file.
    void finish(const perfplug_profile& profile);
    // Waits for the command, whose exit status becomes ours. Throws if the recording broke off.
    void report();

private:
    void prepare_command();
    std::optional<pid_t> workload_pid();
    void start();
    void read_from_source() const;
    void show_progress();
    std::string describe_write_failure();
    void remove_what_flags_left();

    Host host_;
    Request request_;
    OutputFile output_;
    std::vector<RuntimeSetting> settings_;
    std::optional<Workload> workload_;
    std::optional<StopSignals> signals_;
    std::unique_ptr<Source> source_;
    std::optional<Supervisor> supervisor_;
    std::optional<Capture> capture_;
    Clock::time_point next_progress_;
    Supervisor::Ending ending_;
};

} // namespace perfplug::record
