// SPDX-License-Identifier: MIT
// The perfplug program.
#include <perfplug/host.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <initializer_list>

#include "common/base/standard-descriptors.h"

namespace {

// Signal handlers have no other way to these.
std::atomic<perfplug_session*> running;
std::atomic<bool> was_interrupted;

void die_of(int number) {
    if (perfplug_session* session = running) perfplug_discard_output(session);
    std::signal(number, SIG_DFL);
    std::raise(number);
}

// Ctrl-C is how a live recording ends, so it leads to the results so far. A second one ends us.
void on_interrupt(int number) {
    perfplug_session* session = running;
    if (session && perfplug_is_reading_pipe(session) && !was_interrupted.exchange(true))
        perfplug_stop_reading(session);
    else
        die_of(number);
}

// What nohup or a shell has us ignore stays ignored.
void handle(int number, void (*handler)(int)) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
}

} // namespace

int main(int argc, char** argv) {
    perfplug::occupy_standard_descriptors();
    // Before a command starts, so that it can take signals over. A program that it runs would
    // inherit a signal that we ignore, but no handler.
    handle(SIGINT, on_interrupt);
    handle(SIGXFSZ, [](int) {}); // a write error, then, like a full disk
    for (const int number : {SIGTERM, SIGHUP, SIGPIPE}) handle(number, die_of);

    const perfplug_setup setup{sizeof setup, PERFPLUG_RECORDS | PERFPLUG_REGISTERS, false};
    const char* const help[] = {"--help"};
    const bool has_words = argc > 1;
    perfplug_session* session =
        has_words ? perfplug_open(&setup, argc - 1, argv + 1) : perfplug_open(&setup, 1, help);
    if (!session) return EXIT_FAILURE;

    // A script's background job ignores SIGINT, but that is still how its live recording is ended.
    if (struct sigaction action{};
        sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
        std::signal(SIGINT, on_interrupt);
    running = session;
    const int status = perfplug_finish(session);
    // After a success nothing is left to undo, and the kernel frees memory faster than we could.
    if (status != PERFPLUG_OK) perfplug_close(running.exchange(nullptr));
    return has_words ? status : PERFPLUG_USAGE;
}
