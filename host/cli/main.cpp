// SPDX-License-Identifier: MIT
// The perfplug program.
#include <malloc.h>
#include <perfplug/host.h>
#include <sys/mman.h>
#include <unistd.h>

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

// Most of a run goes into tables of small pieces, which miss the TLB unless the heap has huge
// pages. So it gets its address space at once, and keeps it. Pages come only as they are touched.
void ask_for_huge_heap() {
#ifdef M_TOP_PAD
    constexpr int reserved = 256 << 20, usual_pad = 128 << 10, largest_in_heap = 4 << 20;
    const auto start = uintptr_t(sbrk(0)) & -uintptr_t(getpagesize());
    mallopt(M_MMAP_THRESHOLD, largest_in_heap);
    mallopt(M_TRIM_THRESHOLD, 2 * reserved);
    mallopt(M_TOP_PAD, reserved);
    void* volatile first = malloc(largest_in_heap / 2);
    mallopt(M_TOP_PAD, usual_pad);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    madvise(reinterpret_cast<void*>(start), uintptr_t(sbrk(0)) - start, MADV_HUGEPAGE);
    free(first);
#endif
}

} // namespace

int main(int argc, char** argv) {
    perfplug::occupy_standard_descriptors();
    ask_for_huge_heap();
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
