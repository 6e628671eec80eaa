// SPDX-License-Identifier: MIT
#include "plugins/top/transcript.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <csignal>

#include "common/base/error.h"

namespace perfplug::top {
namespace {

constexpr size_t most_kept = 64 << 10;

// Without control sequences such as colours, and with what a progress bar wrote last.
std::string as_left_on_screen(std::string_view line) {
    constexpr size_t tab_width = 8;
    while (line.ends_with('\r')) line.remove_suffix(1);
    line.remove_prefix(line.rfind('\r') + 1);
    std::string text;
    for (size_t at = 0; at < line.size(); ++at)
        if (line.substr(at).starts_with("\x1b["))
            at = std::min(line.find_first_not_of("0123456789;:?", at + 2), line.size());
        else if (line[at] == '\t')
            text.append(tab_width - text.size() % tab_width, ' ');
        else
            text += line[at];
    return text;
}

} // namespace

// A pipe, since a socket could not be opened as /dev/stderr.
Transcript::Transcript() : terminal_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
    int ends[2];
    if (!terminal_ || pipe2(ends, O_CLOEXEC) != 0)
        fail("cannot make a pipe: {}", std::strerror(errno));
    reader_ = FileDescriptor(ends[0]);
    fcntl(reader_.get(), F_SETFL, O_NONBLOCK);
    dup2(FileDescriptor(ends[1]).get(), STDERR_FILENO);
}

// What the command has left running would die of SIGPIPE, so `cat` passes its output on.
Transcript::~Transcript() {
    dup2(terminal_.get(), STDERR_FILENO);
    try {
        release();
        if (pollfd end{reader_.get(), POLLIN, 0}; poll(&end, 1, 0) == 1 && end.revents == POLLHUP)
            return;
        fcntl(reader_.get(), F_SETFL, 0);
        ChildProcess({"cat"}, current_environment(), [&] {
            dup2(reader_.get(), STDIN_FILENO);
            dup2(STDERR_FILENO, STDOUT_FILENO);
        }).let_go();
    } catch (const std::exception&) {
        return; // nothing more can be done for them
    }
}

bool Transcript::read() {
    std::array<char, most_kept> piece;
    const ssize_t count = ::read(reader_.get(), piece.data(), piece.size());
    if (count > 0) text_.append(piece.data(), count);
    if (is_released_) {
        for (ssize_t written = 0; !text_.empty() && written >= 0;)
            text_.erase(0, written = write(terminal_.get(), text_.data(), text_.size()));
    } else if (text_.size() > 2 * most_kept) {
        const size_t start = text_.size() - most_kept, line_end = text_.find('\n', start);
        text_.erase(0, line_end == text_.npos ? start : line_end + 1);
        has_dropped_ = true;
    }
    return count > 0;
}

std::vector<std::string> Transcript::last_lines(size_t count) const {
    std::vector<std::string> lines;
    for (std::string_view rest = text_; !rest.empty() && lines.size() < count;) {
        if (rest.ends_with('\n')) rest.remove_suffix(1);
        const size_t start = rest.rfind('\n') + 1;
        lines.push_back(as_left_on_screen(rest.substr(start)));
        rest = rest.substr(0, start);
    }
    std::ranges::reverse(lines);
    return lines;
}

void Transcript::release() {
    if (std::exchange(has_dropped_, false))
        text_.insert(0, "perfplug: only the end of the output was kept; 2>FILE keeps it all\n");
    is_released_ = true;
    read();
}

} // namespace perfplug::top
