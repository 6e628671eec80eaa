// SPDX-License-Identifier: MIT
#include "plugins/top/signals.h"

#include <sys/socket.h>

#include <atomic>

namespace perfplug::top {
namespace {

// A handler has no other way to these.
std::atomic<int> signal_writer = -1;
std::atomic<pid_t> recorder_pid;

void post_signal(int number) {
    const char byte = char(number);
    send(signal_writer, &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void tell_recorder(int number) {
    if (const pid_t pid = recorder_pid) {
        kill(pid, number);
        kill(pid, SIGCONT); // a Ctrl-Z stopped it too
    }
}

// A Ctrl-C has reached the recorder already.
void on_signal(int number, siginfo_t* info, void*) {
    const int error = errno;
    post_signal(number);
    if (ends_us(number) && !(number == SIGINT && info->si_code == SI_KERNEL)) tell_recorder(number);
    errno = error;
}

} // namespace

// Ctrl-\ is for the command, as under `record`. What nohup has us ignore stays ignored.
Signals::Signals(pid_t recorder) {
    signal_writer = pipe_.writer.get();
    recorder_pid = recorder;
    for (const int number :
         {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGTSTP, SIGCONT, SIGWINCH, SIGCHLD}) {
        struct sigaction old {
        }, action{};
        sigaction(number, nullptr, &old);
        if (old.sa_handler == SIG_IGN) continue;
        action.sa_sigaction = on_signal;
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        sigaction(number, &action, nullptr);
        replaced_.emplace_back(number, old);
    }
}

Signals::~Signals() {
    for (const auto& [number, action] : replaced_) sigaction(number, &action, nullptr);
    forget_recorder();
    signal_writer = -1;
}

std::optional<int> Signals::take() const {
    char number = 0;
    if (recv(descriptor(), &number, 1, MSG_DONTWAIT) != 1) return std::nullopt;
    return uint8_t(number);
}

void Signals::wake() const {
    post_signal(0);
}

void Signals::end_recorder() {
    tell_recorder(SIGTERM);
}

void Signals::forget_recorder() {
    recorder_pid = 0;
}

void Signals::suspend() {
    struct sigaction usual {
    }, ours{};
    usual.sa_handler = SIG_DFL;
    sigaction(SIGTSTP, &usual, &ours);
    (void)std::raise(SIGTSTP);
    sigaction(SIGTSTP, &ours, nullptr);
}

} // namespace perfplug::top
