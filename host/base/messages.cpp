// SPDX-License-Identifier: MIT
#include "host/base/messages.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "common/base/text.h"

namespace perfplug {
namespace {

constexpr const char* erase_line = "\r\x1b[K";
constexpr auto progress_interval = std::chrono::milliseconds(200);

// 0 unless stderr is a terminal on which we are in front, and no program is reading single keys.
size_t free_terminal_width() {
    constexpr size_t usual_width = 80;
    termios modes{};
    winsize window{};
    const pid_t in_front = tcgetpgrp(STDERR_FILENO);
    if (tcgetattr(STDERR_FILENO, &modes) != 0 || !(modes.c_lflag & ICANON) ||
        (in_front > 0 && in_front != getpgrp()))
        return 0;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_col ? window.ws_col : usual_width;
}

// Writes from a column to the end of the line, and puts the cursor back.
std::string at_column(size_t column, std::string_view text) {
    return fmt::format("\0337\033[{}G{}\033[K\0338", column, text);
}

} // namespace

void Messages::print(const char* prefix, const std::string& text) {
    clear_progress();
    std::fprintf(stderr, "perfplug: %s%s\n", prefix, printable(text).c_str());
}

void Messages::say(int level, const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (level == PERFPLUG_PROGRESS) return show_in_margin(printable(text));
    if (level <= most_detailed_ && said_.insert(text).second)
        print(level == PERFPLUG_WARNING ? "warning: " : "", text);
}

void Messages::fail(int status, const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (failure_ != PERFPLUG_OK) return;
    failure_ = status == PERFPLUG_USAGE ? PERFPLUG_USAGE : PERFPLUG_FAILED;
    print("", text);
}

void Messages::show_progress(double share, uint64_t samples) {
    const std::lock_guard lock(mutex_);
    if (most_detailed_ < PERFPLUG_NOTE || Clock::now() < next_progress_) return;
    next_progress_ = Clock::now() + progress_interval;
    if (!isatty(STDERR_FILENO)) return;
    const std::string percent = share < 0 ? "" : fmt::format(" ({:.0f}%)", 100 * share);
    std::fprintf(stderr, "%sperfplug: read %s%s", erase_line, counted(samples, "sample").c_str(),
                 percent.c_str());
    progress_eraser_ = erase_line;
}

// A program that the plugin runs may share the terminal, so its text and its cursor are left alone.
void Messages::show_in_margin(const std::string& text) {
    next_progress_ = Clock::time_point::max();
    const size_t width = most_detailed_ < PERFPLUG_NOTE ? 0 : free_terminal_width();
    if (text.size() >= width) return;
    const size_t column = width - text.size();
    std::fputs((progress_eraser_ + at_column(column, text)).c_str(), stderr);
    progress_eraser_ = at_column(column, "");
}

void Messages::clear_progress() {
    const std::lock_guard lock(mutex_);
    std::fputs(progress_eraser_.c_str(), stderr);
    progress_eraser_.clear();
}

} // namespace perfplug
