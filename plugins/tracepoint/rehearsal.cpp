// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/rehearsal.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "common/base/error.h"
#include "common/base/file.h"

namespace perfplug::tracepoint {
namespace {

// Of CPU time, so that a busy machine changes nothing. A step takes about a millisecond.
constexpr itimerval step_limit{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = 500'000}};

constexpr char passed = 'y', refused = 'n';

// Writes a byte for each step, and dies without a word or a core dump.
[[noreturn]] void run_steps(size_t count, const std::function<bool(size_t)>& step,
                            int progress) noexcept {
    prctl(PR_SET_DUMPABLE, 0);
    close(STDERR_FILENO);
    for (const int fatal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGVTALRM})
        (void)signal(fatal, SIG_DFL);
    for (size_t index = 0; index < count; ++index) {
        setitimer(ITIMER_VIRTUAL, &step_limit, nullptr);
        const char outcome = step(index) ? passed : refused;
        if (write(progress, &outcome, 1) != 1 || outcome == refused) break;
    }
    _exit(0);
}

} // namespace

Rehearsal rehearse(size_t count, const std::function<bool(size_t)>& step) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("can't make a pipe: {}", std::strerror(errno));
    const FileDescriptor from_child(ends[0]);
    pid_t child = 0;
    {
        const FileDescriptor to_parent(ends[1]);
        child = fork();
        if (child < 0) fail("can't start a process: {}", std::strerror(errno));
        if (child == 0) run_steps(count, step, to_parent.get());
    }
    const std::string outcomes = read_all(from_child, "a pipe", count);
    waitpid(child, nullptr, 0);
    if (outcomes.ends_with(refused)) return {outcomes.size() - 1, false};
    return {outcomes.size(), outcomes.size() < count};
}

} // namespace perfplug::tracepoint
