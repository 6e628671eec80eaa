// SPDX-License-Identifier: MIT
#include "plugins/record/stop-signals.h"

#include <atomic>

namespace perfplug::record {
namespace {

// A handler has no other way to us. The number is negative if the terminal sent the signal.
std::atomic<int> latest_signal;

void keep_signal(int number, siginfo_t* info, void*) {
    latest_signal = info->si_code == SI_KERNEL ? -number : number;
}

} // namespace

StopSignals::StopSignals() {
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
    if (sigaction(number, nullptr, &old) != 0 || old.sa_handler == SIG_IGN) return;
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, &action, nullptr);
    replaced_.emplace_back(number, old);
}

bool StopSignals::has_come() const {
    return latest_signal != 0;
}

std::optional<StopSignal> StopSignals::take() {
    const int number = latest_signal.exchange(0);
    if (number == 0) return std::nullopt;
    return StopSignal{std::abs(number), number < 0};
}

} // namespace perfplug::record
