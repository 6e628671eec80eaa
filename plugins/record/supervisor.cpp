// SPDX-License-Identifier: MIT
#include "plugins/record/supervisor.h"

#include "plugins/record/perf-start.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

using namespace std::chrono_literals;

constexpr Seconds longest_start_of_perf = 10s;
constexpr Seconds patience = 2s;
constexpr Seconds longest_wait_for_perf_maps = 5s;

} // namespace

Supervisor::Supervisor(PerfProcess& perf, Workload* workload, const Request& request)
    : perf_(perf),
      workload_(workload),
      request_(request),
      exit_status_(std::async(std::launch::async, [this] { return run(); })) {}

Supervisor::~Supervisor() {
    is_stop_wanted_ = is_abandoned_ = true;
    if (exit_status_.valid()) exit_status_.wait();
}

int Supervisor::run() {
    const auto must_stop = [&] {
        return signals_.has_come() || is_stop_wanted_ || perf_.has_ended();
    };
    wait_until([&] { return perf_.nudge() || must_stop(); }, longest_start_of_perf);
    start_command();
    // perf would keep records until its buffers fill, when their processes may be gone.
    const bool is_time_up = !wait_until(
        [&] {
            perf_.nudge();
            return must_stop() || is_target_gone();
        },
        request_.duration.value_or(Seconds::max()));

    const Clock::time_point stop_time = Clock::now();
    std::optional<StopSignal> signal = signals_.take();
    stop_perf();
    if (const std::optional<StopSignal> later = signals_.take(); !signal) signal = later;
    if (signal || is_time_up) end_command(signal);
    if (!perf_.has_failed() && !is_stop_wanted_)
        wait_until([&] { return !command_runs() || signals_.has_come(); },
                   longest_wait_for_perf_maps);
    ending_.set_value(
        {stop_time, perf_.has_failed() ? describe_failure(perf_) : "", command_runs()});

    const int status = await_command();
    return is_time_up && status == ChildProcess::signalled + SIGTERM ? 0 : status;
}

// perf would go on for as long as any child of an attached process lives.
bool Supervisor::is_target_gone() {
    if (command_) return !command_runs();
    return !request_.attached.empty() && std::ranges::all_of(request_.attached, has_exited);
}

void Supervisor::start_command() {
    if (!workload_ || signals_.has_come() || is_stop_wanted_ || perf_.has_failed()) return;
    workload_->release();
    command_ = &workload_->process();
}

// perf has its buffers to empty. A further signal means that the user has waited enough, but only
// after a while: `timeout` sends each of its signals twice.
void Supervisor::stop_perf() {
    const auto is_over = [&] { return perf_.has_ended() || is_abandoned_; };
    perf_.stop();
    if (!wait_until(is_over, patience))
        wait_until([&] { return is_over() || signals_.has_come(); });
    perf_.kill();
    wait_until([&] { return perf_.has_ended(); });
}

// As under perf, the command ends with the recording. It has the first say on a Ctrl-C.
void Supervisor::end_command(std::optional<StopSignal> signal) {
    if (!command_) return;
    has_asked_command_to_end_ = true;
    has_had_sigint_ = signal && signal->number == SIGINT;
    if (signal && !signal->is_from_terminal) command_->send(signal->number);
    if (signal && signal->number == SIGTERM) return;
    if (signal) wait_until([&] { return !command_runs(); }, patience);
    command_->send(SIGTERM);
}

// A signal ends the wait if the command has been asked to end already.
int Supervisor::await_command() {
    if (!command_) return 0;
    for (;;) {
        wait_until([&] { return !command_runs() || signals_.has_come(); });
        const std::optional<StopSignal> signal = signals_.take();
        if (!signal || !command_runs()) return command_->status().value_or(0);
        if (has_asked_command_to_end_) return ChildProcess::signalled + signal->number;
        end_command(signal);
    }
}

} // namespace perfplug::record
