// SPDX-License-Identifier: MIT
#include "plugins/record/stop-signals.h"

#include <atomic>

#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// A handler has no other way to us. The number is negative for a Ctrl-C.
std::atomic<int> latest_signal;

void keep_signal(int number, siginfo_t* info, void*) {
    latest_signal = number == SIGINT && info->si_code == SI_KERNEL ? -number : number;
}

} // namespace

// The witness is another program, or `pkill perfplug` would reach it too.
StopSignals::StopSignals(bool tells_group) {
    if (tells_group && !find_program("cat").empty())
        witness_.emplace(std::vector<std::string>{"cat"}, current_environment(), [this] {
            sigset_t all;
            sigfillset(&all);
            sigprocmask(SIG_BLOCK, &all, nullptr);
            dup2(witness_input_.reader.get(), STDIN_FILENO);
        });
    latest_signal = 0;
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) replace(number, keep_signal);
    // Ctrl-\ is for the command: a JVM prints its threads and goes on.
    replace(SIGQUIT, [](int, siginfo_t*, void*) {});
}

StopSignals::~StopSignals() {
    for (const auto& [number, action] : replaced_) sigaction(number, &action, nullptr);
}

// What nohup has us ignore stays ignored.
void StopSignals::replace(int number, void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction old {
    }, action{};
    sigaction(number, nullptr, &old);
    if (old.sa_handler == SIG_IGN && number != SIGINT) return;
    was_sigint_ignored_ |= old.sa_handler == SIG_IGN;
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, &action, nullptr);
    replaced_.emplace_back(number, old);
}

bool StopSignals::has_come() {
    return latest_signal != 0;
}

// `timeout` sends each of its signals twice: to us, and to the group.
std::optional<StopSignal> StopSignals::take() {
    constexpr std::chrono::milliseconds quick_succession(50);
    if (!has_come()) return std::nullopt;
    std::this_thread::sleep_for(quick_succession);
    const int number = latest_signal.exchange(0);
    return StopSignal{
        std::abs(number),
        number < 0 || (witness_ && status_has_bit(witness_->pid(), "ShdPnd", number - 1))};
}

} // namespace perfplug::record
