// SPDX-License-Identifier: MIT
#include "host/dlfilter/interrupt.h"

#include <atomic>
#include <csignal>
#include <utility>

namespace perfplug {
namespace {

std::atomic<perfplug_session*> interruptible; // the handler has no other way to it

void mask_interrupt(int how) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    pthread_sigmask(how, &set, nullptr);
}

void die_of_interrupt(int number) {
    if (perfplug_session* session = interruptible) perfplug_discard_output(session);
    std::signal(number, SIG_DFL);
    std::raise(number);
}

} // namespace

FatalInterrupt::FatalInterrupt() {
    mask_interrupt(SIG_BLOCK);
}

FatalInterrupt::~FatalInterrupt() {
    interruptible = nullptr;
    mask_interrupt(SIG_UNBLOCK);
}

void FatalInterrupt::arm(perfplug_session* session) {
    if (std::exchange(is_armed_, true)) return;
    interruptible = session;
    std::signal(SIGINT, die_of_interrupt);
    mask_interrupt(SIG_UNBLOCK);
}

} // namespace perfplug
