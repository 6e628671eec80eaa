// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "common/base/file.h"

namespace perfplug {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Asks `is_done` again and again, for at most `limit`. Returns its last answer.
template <class Predicate>
bool wait_until(Predicate is_done, Seconds limit = Seconds::max()) {
    constexpr std::chrono::milliseconds longest_pause(20);
    std::chrono::milliseconds pause(1);
    for (const Clock::time_point start = Clock::now(); !is_done();) {
        if (Clock::now() - start >= limit) return false;
        std::this_thread::sleep_for(pause);
        pause = std::min(2 * pause, longest_pause);
    }
    return true;
}

// A pair of sockets, which move stack dumps in larger pages than a plain pipe does, and so for
// less than half the CPU time. Both ends close at an exec.
struct Pipe {
    Pipe();
    // For records: the usual room holds three dumps.
    void make_roomy() const;

    FileDescriptor reader, writer;
};

// For what a child prints.
FileDescriptor file_in_memory();

// The file that a shell would run for this name, whether or not it may be run; empty if none.
std::string find_program(const std::string& name);

// Our environment, as NAME=VALUE.
std::vector<std::string> current_environment();

// A process of ours. Unless it has ended or was let go, it is killed when this object goes.
class ChildProcess {
public:
    static constexpr int not_runnable = 126, not_found = 127, signalled = 128; // as in a shell

    // `prepare` runs between fork and exec, and `give_up` after an exec that failed, so they may
    // only make system calls.
    ChildProcess(
        const std::vector<std::string>& words, const std::vector<std::string>& environment,
        const std::function<void()>& prepare, const std::function<void()>& give_up = [] {});
    ChildProcess(const ChildProcess&) = delete;
    ~ChildProcess();

    pid_t pid() const { return pid_; }
    bool has_ended();
    // Returns early if it ends, from Linux 5.3 on.
    void sleep_while_it_runs(std::chrono::milliseconds time) const;
    // The exit status, or `signalled` plus the signal's number. Nothing until has_ended().
    std::optional<int> status() const { return status_; }
    // The one that ended it, or 0. A program may also exit with a status above `signalled`.
    int signal() const { return signal_; }
    // Its own, and that of all the processes that it waited for.
    std::chrono::nanoseconds cpu_time() const { return cpu_time_; }
    void send(int signal);
    void let_go() { is_let_go_ = true; }

private:
    pid_t pid_;
    FileDescriptor pidfd_;
    std::optional<int> status_;
    int signal_ = 0;
    std::chrono::nanoseconds cpu_time_{};
    bool is_let_go_ = false;
};

} // namespace perfplug
