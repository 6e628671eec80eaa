// SPDX-License-Identifier: MIT
#include "plugins/record/supervisor.h"

#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

using namespace std::chrono_literals;

constexpr Seconds longest_start_of_perf = 10s;
constexpr Seconds longest_wait_for_perf_maps = 5s;
constexpr Seconds longest_wait_for_signal = 1s;

} // namespace

Supervisor::Supervisor(Source& source, Workload* workload, OutputFile& output, StopSignals& signals,
                       const Request& request)
    : source_(source),
      workload_(workload),
      output_(output),
      signals_(signals),
      request_(request),
      outcome_(std::async(std::launch::async, [this] { return run(); })) {}

Supervisor::~Supervisor() {
    is_stop_wanted_ = is_abandoned_ = true;
    if (outcome_.valid()) outcome_.wait();
}

// Or until a signal comes a second time.
template <class Predicate>
void Supervisor::wait_for(Predicate is_done, Seconds limit) {
    wait_until(
        [&] {
            heed_signal();
            return repeated_signal_ || is_done();
        },
        limit);
}

Supervisor::Outcome Supervisor::run() {
    const bool has_started = start();
    const bool is_time_up = has_started && record_until_time_is_up();
    source_.stop(command_ && !command_runs() ? std::optional(command_->cpu_time()) : std::nullopt);
    if (is_time_up && command_) command_->send(SIGTERM); // as under perf

    wait_for([&] { return source_.has_ended() || is_abandoned_; });
    source_.kill();
    wait_until([&] { return source_.has_ended(); });
    if (failure_.empty() && !repeated_signal_) failure_ = source_.failure();
    if (failure_.empty() && !is_stop_wanted_)
        wait_for([&] { return !command_runs(); }, longest_wait_for_perf_maps);
    ending_.set_value({has_started, failure_, command_runs() && !repeated_signal_});

    wait_for([&] { return !command_runs(); });
    // A Ctrl-C may have ended the command before any thread of ours has had the time to notice it.
    if (command_ && command_->signal() == SIGINT)
        wait_for([&] { return !heeded_signals_.empty(); }, longest_wait_for_signal);
    return outcome(has_started, is_time_up);
}

bool Supervisor::must_stop() {
    return StopSignals::has_come() || is_stop_wanted_ || source_.has_ended();
}

// An earlier recording gives way only to one that has begun.
bool Supervisor::start() {
    wait_until([&] { return source_.nudge() || must_stop(); }, longest_start_of_perf);
    if (StopSignals::has_come() || is_abandoned_) return false;
    if (workload_) {
        if (is_stop_wanted_ || (source_.has_ended() && !source_.failure().empty())) return false;
        command_ = &workload_->process();
        if (!workload_->release()) return false;
    }
    try {
        output_.publish();
    } catch (const Error& error) {
        failure_ = error.what();
    }
    return true;
}

// The events would go on for as long as any child of an attached process lives.
bool Supervisor::is_target_gone() {
    if (command_) return !command_runs();
    const std::vector<int32_t> attached = request_.attached();
    return !attached.empty() && std::ranges::all_of(attached, has_exited);
}

// Each time that we wake, a task of the program may have to give up its CPU.
bool Supervisor::record_until_time_is_up() {
    const Seconds longest_pause = std::min<Seconds>(source_.nudge_interval(), 100ms);
    for (const Clock::time_point start = Clock::now(); !must_stop() && !is_target_gone();
         source_.nudge()) {
        const Seconds left = request_.duration.value_or(Seconds::max()) - (Clock::now() - start);
        if (left <= 0s) return true;
        const auto pause =
            std::chrono::ceil<std::chrono::milliseconds>(std::min(left, longest_pause));
        command_ ? command_->sleep_while_it_runs(pause) : std::this_thread::sleep_for(pause);
    }
    return false;
}

// The first signal of each kind is for the command, which may take its time.
void Supervisor::heed_signal() {
    const std::optional<StopSignal> signal = signals_.take();
    if (!signal) return;
    if (std::ranges::count(heeded_signals_, signal->number)) {
        repeated_signal_ = signal->number;
    } else {
        heeded_signals_.push_back(signal->number);
        pass_on(*signal);
    }
}

// A script ends its background job with `kill -INT`, which the job was made to ignore.
void Supervisor::pass_on(StopSignal signal) {
    if (!command_runs() || (signal.is_for_group && getpgid(command_->pid()) == getpgrp())) return;
    const bool is_deaf = signal.number == SIGINT && signals_.was_sigint_ignored() &&
                         status_has_bit(command_->pid(), "SigIgn", SIGINT - 1);
    command_->send(is_deaf ? SIGTERM : signal.number);
}

Supervisor::Outcome Supervisor::outcome(bool has_started, bool is_time_up) {
    const auto ended_by = [&](int signal) {
        return Outcome{ChildProcess::signalled + signal, signal == SIGINT, command_runs()};
    };
    if (!has_started && !heeded_signals_.empty()) return ended_by(heeded_signals_.front());
    if (command_runs()) return ended_by(repeated_signal_);
    const int status = command_ ? command_->status().value_or(0) : 0;
    if (!command_ || (is_time_up && status == ChildProcess::signalled + SIGTERM)) return {};
    return {status, command_->signal() == SIGINT && std::ranges::count(heeded_signals_, SIGINT)};
}

} // namespace perfplug::record
