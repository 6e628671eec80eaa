// SPDX-License-Identifier: MIT
#include "common/process/child-process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "common/base/text.h"

namespace perfplug {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

// Our handlers must not run in the child.
void reset_signals() {
    for (int number = 1; number < NSIG; ++number)
        if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
}

// The kernel keeps no exit status for a parent that ignores SIGCHLD. True if we did.
bool stop_ignoring_sigchld() {
    struct sigaction action {};
    sigaction(SIGCHLD, nullptr, &action);
    return action.sa_handler == SIG_IGN && std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

std::chrono::nanoseconds duration_of(const timeval& time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

// Where we were started with a standard stream closed, a child's would take the new file's place.
FileDescriptor above_standard_streams(int descriptor, const char* what) {
    const FileDescriptor original(descriptor);
    FileDescriptor copy(original ? fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1);
    if (!copy) fail("cannot make {}: {}", what, std::strerror(errno));
    return copy;
}

} // namespace

Pipe::Pipe() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail("cannot make a pipe: {}", std::strerror(errno));
    reader = above_standard_streams(ends[0], "a pipe");
    writer = above_standard_streams(ends[1], "a pipe");
}

void Pipe::make_roomy() const {
    constexpr int wanted_room = 2 << 20;
    setsockopt(writer.get(), SOL_SOCKET, SO_SNDBUF, &wanted_room, sizeof wanted_room);
}

FileDescriptor file_in_memory() {
    return above_standard_streams(memfd_create("transcript", MFD_CLOEXEC), "a file in memory");
}

std::string find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) return access(name.c_str(), F_OK) == 0 ? name : "";
    const char* folders = std::getenv("PATH");
    std::string found;
    for (const std::string_view folder : split(folders ? folders : "/bin:/usr/bin", ':')) {
        std::string path = fmt::format("{}/{}", folder, name);
        if (!is_regular_file(path)) continue;
        if (access(path.c_str(), X_OK) == 0) return path;
        found = std::move(path);
    }
    return found;
}

std::vector<std::string> current_environment() {
    std::vector<std::string> settings;
    for (char** setting = environ; setting && *setting; ++setting) settings.emplace_back(*setting);
    return settings;
}

ChildProcess::ChildProcess(const std::vector<std::string>& words,
                           const std::vector<std::string>& environment,
                           const std::function<void()>& prepare,
                           const std::function<void()>& give_up) {
    const std::vector<char*> arguments = pointers_to(words), settings = pointers_to(environment);
    const bool ignored_sigchld = stop_ignoring_sigchld();
    const std::string name = printable(words[0]);
    pid_ = fork();
    if (pid_ < 0) fail("cannot start {}: {}", words[0], std::strerror(errno));
    if (pid_ > 0) {
        pidfd_ = FileDescriptor(int(syscall(SYS_pidfd_open, pid_, 0)));
        return;
    }
    reset_signals();
    if (ignored_sigchld) std::signal(SIGCHLD, SIG_IGN);
    prepare();
    execvpe(arguments[0], arguments.data(), settings.data());
    const int error = errno;
    dprintf(STDERR_FILENO, "perfplug: cannot run %s: %s\n", name.c_str(),
            error == ENOENT ? "it, or the interpreter that it names, is missing"
                            : std::strerror(error));
    give_up();
    _exit(error == ENOENT ? not_found : not_runnable);
}

ChildProcess::~ChildProcess() {
    if (is_let_go_ || has_ended()) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool ChildProcess::has_ended() {
    rusage usage{};
    if (int how = 0; !status_ && wait4(pid_, &how, WNOHANG, &usage) != 0) {
        cpu_time_ = duration_of(usage.ru_utime) + duration_of(usage.ru_stime);
        signal_ = WIFSIGNALED(how) ? WTERMSIG(how) : 0;
        status_ = signal_ ? signalled + signal_ : WEXITSTATUS(how);
    }
    return status_.has_value();
}

void ChildProcess::sleep_while_it_runs(std::chrono::milliseconds time) const {
    pollfd end{pidfd_.get(), POLLIN, 0};
    poll(&end, 1, int(time.count()));
}

void ChildProcess::send(int signal) {
    if (!has_ended()) kill(pid_, signal);
}

} // namespace perfplug
