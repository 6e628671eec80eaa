// SPDX-License-Identifier: MIT
#include "plugins/record/perf-process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <csignal>

#include "common/base/text.h"

namespace perfplug::record {

PerfProcess::PerfProcess(std::vector<std::string> words)
    : words_(completed(std::move(words))),
      process_(words_, current_environment(), [this] { prepare_child(); }) {
    constexpr int wanted_room = 2 << 20; // the usual holds three samples
    setsockopt(data_.writer.get(), SOL_SOCKET, SO_SNDBUF, &wanted_room, sizeof wanted_room);
    fcntl(answers_.reader.get(), F_SETFL, O_NONBLOCK);
    data_.writer = FileDescriptor();
    // We keep the reading end of `commands_`, so that writing to a dead perf raises no SIGPIPE.
}

std::vector<std::string> PerfProcess::completed(std::vector<std::string> words) const {
    words.insert(words.end(),
                 {fmt::format("--control=fd:{},{}", commands_.reader.get(), answers_.writer.get()),
                  "-o", "-"});
    return words;
}

void PerfProcess::prepare_child() const {
    setpgid(0, 0); // the terminal's Ctrl-C is for us and the command
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    redirect_streams(data_.writer.get(), errors_.descriptor());
    fcntl(commands_.reader.get(), F_SETFD, 0);
    fcntl(answers_.writer.get(), F_SETFD, 0);
    if (rlimit locked{}; getrlimit(RLIMIT_MEMLOCK, &locked) == 0) {
        locked.rlim_cur = locked.rlim_max;
        setrlimit(RLIMIT_MEMLOCK, &locked);
    }
}

bool PerfProcess::wait_for_data() {
    if (char first = 0; recv(data(), &first, 1, MSG_PEEK) > 0) return true;
    wait_until([&] { return has_ended(); });
    return false;
}

bool PerfProcess::nudge() {
    constexpr std::string_view ping = "ping\n";
    if (char answer[16]; read(answers_.reader.get(), answer, sizeof answer) > 0) {
        has_answered_ = true;
        awaits_answer_ = false;
    }
    if (!awaits_answer_)
        awaits_answer_ = write(commands_.writer.get(), ping.data(), ping.size()) > 0;
    return has_answered_;
}

void PerfProcess::hang_up() const {
    shutdown(data(), SHUT_RD);
}

void PerfProcess::stop() {
    was_stopped_ = !has_ended();
    process_.send(SIGINT);
}

void PerfProcess::kill() {
    process_.send(SIGKILL);
}

bool PerfProcess::has_failed() const {
    return status() != 0 && !(was_stopped_ && status() == ChildProcess::signalled + SIGINT);
}

std::string PerfProcess::messages() const {
    const std::string text = errors_.text();
    std::string joined;
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("Usage: perf")) break;
        if (line == "Error:" || line.starts_with("[ perf record:")) continue;
        joined.append(joined.empty() ? "" : " ").append(line);
    }
    return joined;
}

} // namespace perfplug::record
