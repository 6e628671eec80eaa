// SPDX-License-Identifier: MIT
#include "plugins/record/perf-process.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/base/text.h"
#include "common/terminal/fit.h"
#include "plugins/record/stop-signals.h"

namespace perfplug::record {

PerfProcess::PerfProcess(WordList words, bool has_steady_clock)
    : words_(completed(std::move(words))),
      process_(words_, current_environment(), [this] { prepare_child(); }),
      has_steady_clock_(has_steady_clock) {
    data_.make_roomy();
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
    dup2(data_.writer.get(), STDOUT_FILENO);
    dup2(errors_.get(), STDERR_FILENO);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY); // takes the lowest descriptor
    fcntl(commands_.reader.get(), F_SETFD, 0);
    fcntl(answers_.writer.get(), F_SETFD, 0);
    raise_limit(RLIMIT_MEMLOCK);
}

bool PerfProcess::wait_for_data() {
    const auto has_data = [&] {
        char first = 0;
        return recv(data(), &first, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
    };
    wait_until([&] { return has_data() || has_ended() || StopSignals::has_come(); });
    return has_data();
}

// Any command has perf pass on what its buffers hold, and it reads none before it records. perf
// 5.10 reads `ping` too, but never answers.
bool PerfProcess::nudge() {
    constexpr std::string_view ping = "ping\n";
    for (char answer[16]; read(answers_.reader.get(), answer, sizeof answer) > 0;) continue;
    if (int unread = 0; ioctl(commands_.reader.get(), FIONREAD, &unread) == 0 && unread == 0) {
        has_listened_ = has_pinged_;
        has_pinged_ = write(commands_.writer.get(), ping.data(), ping.size()) > 0;
    }
    return has_listened_;
}

void PerfProcess::stop(std::optional<std::chrono::nanoseconds>) {
    if (has_steady_clock_)
        end_time_ = std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
    was_stopped_ = !has_ended();
    process_.send(SIGINT);
}

std::string PerfProcess::failure() const {
    const int status = process_.status().value_or(0);
    if (status == 0 || (was_stopped_ && status == ChildProcess::signalled + SIGINT)) return "";
    return describe_end() +
           ". What it had recorded is kept; record again for the rest, with -v to see its options";
}

void PerfProcess::say_last_words(const Host& host) const {
    if (const std::string said = messages(); !said.empty())
        host.say(PERFPLUG_DEBUG, "perf said: {}", said);
}

std::string PerfProcess::describe_end() const {
    constexpr size_t longest_quote = 400;
    const int signal = process_.signal();
    const std::string end =
        signal ? fmt::format("perf died of signal {} ({})", signal, strsignal(signal))
               : fmt::format("perf ended with status {}", process_.status().value_or(0));
    const std::string said = cut_end(printable(messages()), longest_quote);
    return said.empty() ? end : fmt::format("{} and said \"{}\"", end, said);
}

std::string PerfProcess::messages() const {
    const std::string text = text_of_file(path_of_descriptor(errors_.get()));
    std::string joined;
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("Usage: perf")) break;
        if (line == "Error:" || line.starts_with("[ perf record:")) continue;
        joined.append(joined.empty() ? "" : " ").append(line);
    }
    std::ranges::replace(joined, '\t', ' ');
    return joined;
}

} // namespace perfplug::record
