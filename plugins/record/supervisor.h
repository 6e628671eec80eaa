// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <future>

#include "plugins/record/child-process.h"
#include "plugins/record/output-file.h"
#include "plugins/record/source.h"
#include "plugins/record/stop-signals.h"

namespace perfplug::record {

// Lets the command run once the source records, and stops both when it is time. It has a thread of
// its own, because the host's may wait for samples that never come. Until that has ended, the
// source and the workload are its alone.
class Supervisor {
public:
    struct Ending {
        bool has_started = false; // if not, no earlier file was touched
        std::string failure;      // empty if all went well
        bool command_still_runs = false;
    };
    struct Outcome {
        int status = 0;               // the command's, or that of a signal that ended our wait
        bool was_interrupted = false; // we should die of SIGINT, as the command did or would have
        bool has_left_command = false;
    };

    // `workload` may be null.
    Supervisor(Source& source, Workload* workload, OutputFile& output, StopSignals& signals,
               const Request& request);
    Supervisor(const Supervisor&) = delete;
    // Kills the source, and waits for the command.
    ~Supervisor();

    // Stops the source, and leaves the command alone.
    void stop_recording() { is_stop_wanted_ = true; }
    // Waits for the source to end, and gives a command that is ending the time to write its perf
    // map.
    Ending wait_for_ending() { return ending_.get_future().get(); }
    Outcome wait_for_command() { return outcome_.get(); }

private:
    Outcome run();
    bool must_stop();
    bool start();
    bool is_target_gone();
    bool record_until_time_is_up();
    void heed_signal();
    template <class Predicate>
    void wait_for(Predicate is_done, Seconds limit = Seconds::max());
    void pass_on(StopSignal signal);
    Outcome outcome(bool has_started, bool is_time_up);
    bool command_runs() { return command_ && !command_->has_ended(); }

    Source& source_;
    Workload* workload_;
    ChildProcess* command_ = nullptr; // once it was released
    OutputFile& output_;
    StopSignals& signals_;
    const Request& request_;
    std::atomic<bool> is_stop_wanted_ = false, is_abandoned_ = false;
    std::vector<int> heeded_signals_;
    int repeated_signal_ = 0;
    std::string failure_;
    std::promise<Ending> ending_;
    std::future<Outcome> outcome_;
};

} // namespace perfplug::record
