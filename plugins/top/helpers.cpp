// SPDX-License-Identifier: MIT
#include "plugins/top/helpers.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>
#include <filesystem>

#include "common/base/text.h"

namespace perfplug::top {
namespace {

// Our host may be another profiler.
std::vector<std::string> perfplug_with(std::vector<std::string> words) {
    std::error_code ignored;
    const std::string own = std::filesystem::read_symlink("/proc/self/exe", ignored);
    words.insert(words.begin(), own.ends_with("perfplug") ? own : "perfplug");
    return words;
}

std::vector<std::string> words_to_save(const std::string& path, bool is_forced) {
    std::vector<std::string> words = {"repair", "--quiet", "--input=-", "--output=" + path};
    if (is_forced) words.emplace_back("--force");
    return words;
}

} // namespace

Recorder::Recorder(const std::vector<std::string>& words, bool keeps_keys)
    : process_(perfplug_with(words), current_environment(), [&, parent = getpid()] {
          prctl(PR_SET_PDEATHSIG, SIGTERM);
          if (getppid() != parent) _exit(EXIT_FAILURE);
          dup2(pipe_.writer.get(), STDOUT_FILENO);
          if (keeps_keys && isatty(STDIN_FILENO))
              dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      }) {
    pipe_.make_roomy();
    pipe_.writer = FileDescriptor();
    process_.let_go();
}

// After a failure. SIGKILL would leave the command to run on unseen.
Recorder::~Recorder() {
    constexpr Seconds longest_wait(3);
    process_.send(SIGTERM);
    wait_until(
        [&] {
            for (std::array<char, 4096> unread;
                 recv(stream(), unread.data(), unread.size(), MSG_DONTWAIT) > 0;) {
            }
            return process_.has_ended();
        },
        longest_wait);
}

bool Recorder::wait_for_start() const {
    char first = 0;
    return recv(stream(), &first, 1, MSG_PEEK) == 1;
}

void Recorder::wait_for_end() {
    shutdown(stream(), SHUT_RD); // or it might wait for a reader that has left
    wait_until([&] { return process_.has_ended(); });
}

// In a session of its own, so that the Ctrl-C which ends us lets it finish.
Saver::Saver(const FileDescriptor& stream, std::string path, bool is_forced)
    : path_(std::move(path)),
      process_(perfplug_with(words_to_save(path_, is_forced)), current_environment(), [&] {
          setsid();
          lseek(stream.get(), 0, SEEK_SET);
          dup2(stream.get(), STDIN_FILENO);
          dup2(messages_.get(), STDOUT_FILENO);
          dup2(messages_.get(), STDERR_FILENO);
      }) {}

void Saver::finish() {
    constexpr std::string_view prefix = "perfplug: ";
    wait_until([&] { return has_ended(); });
    if (process_.status() == 0) return;
    const std::string messages = text_of_file(path_of_descriptor(messages_.get()));
    const std::vector<std::string_view> lines = split(messages, '\n');
    if (lines.empty() || !lines.back().starts_with(prefix))
        fail("{} was not saved: `perfplug repair` ended with status {}", path_, *process_.status());
    fail("not saved: {}", lines.back().substr(prefix.size()));
}

std::string new_recording_name() {
    const std::string stem = fmt::format("top-{:%Y%m%d-%H%M%S}", fmt::localtime(time(nullptr)));
    std::string name = stem + ".data";
    for (unsigned number = 2; !faccessat(AT_FDCWD, name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW);
         ++number)
        name = fmt::format("{}-{}.data", stem, number);
    return name;
}

} // namespace perfplug::top
