// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <future>

#include "plugins/record/perf-process.h"
#include "plugins/record/request.h"
#include "plugins/record/stop-signals.h"
#include "plugins/record/workload.h"

namespace perfplug::record {

// Lets the command run once perf records, and stops both when it is time. It has a thread of its
// own, because the host's may wait for samples that never come. Until that has ended, perf and the
// workload are its alone.
class Supervisor {
public:
    struct Ending {
        Clock::time_point time;   // when the recording stopped
        std::string perf_failure; // empty if perf did well
        bool command_still_runs = false;
    };

    // `workload` may be null.
    Supervisor(PerfProcess& perf, Workload* workload, const Request& request);
    Supervisor(const Supervisor&) = delete;
    // Kills perf, and waits for the command.
    ~Supervisor();

    // Stops perf, and leaves the command alone.
    void stop_recording() { is_stop_wanted_ = true; }
    // Waits for perf to end, and gives a command that is ending the time to write its perf map.
    Ending wait_for_ending() { return ending_.get_future().get(); }
    // The command's exit status, or 0 without one.
    int wait_for_command() { return exit_status_.get(); }
    // After that: whether we got a SIGINT, and the command died of one.
    bool was_interrupted() const { return has_had_sigint_ && command_->signal() == SIGINT; }

private:
    int run();
    void start_command();
    void stop_perf();
    void end_command(std::optional<StopSignal> signal);
    int await_command();
    bool is_target_gone();
    bool command_runs() { return command_ && !command_->has_ended(); }

    PerfProcess& perf_;
    Workload* workload_;
    ChildProcess* command_ = nullptr; // once it was released
    const Request& request_;
    StopSignals signals_;
    std::atomic<bool> is_stop_wanted_ = false, is_abandoned_ = false;
    bool has_asked_command_to_end_ = false, has_had_sigint_ = false;
    std::promise<Ending> ending_;
    std::future<int> exit_status_;
};

} // namespace perfplug::record
