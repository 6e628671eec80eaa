// SPDX-License-Identifier: MIT
#include "host/messages.h"

#include <unistd.h>

#include "common/base/text.h"

namespace perfplug {
namespace {

constexpr const char* erase_line = "\r\x1b[K";
constexpr auto progress_interval = std::chrono::milliseconds(200);

} // namespace

void Messages::print(const char* prefix, const std::string& text) {
    clear_progress();
    std::fprintf(stderr, "perfplug: %s%s\n", prefix, printable(text).c_str());
}

void Messages::say(int level, const std::string& text) {
    if (level <= most_detailed_ && said_.insert(text).second)
        print(level == PERFPLUG_WARNING ? "warning: " : "", text);
}

void Messages::fail(int status, const std::string& text) {
    if (failure_ != PERFPLUG_OK) return;
    failure_ = status == PERFPLUG_USAGE ? PERFPLUG_USAGE : PERFPLUG_FAILED;
    print("", text);
}

void Messages::show_progress(double share, uint64_t samples) {
    if (most_detailed_ < PERFPLUG_NOTE || Clock::now() < next_progress_) return;
    next_progress_ = Clock::now() + progress_interval;
    if (!isatty(STDERR_FILENO)) return;
    const std::string percent = share < 0 ? "" : fmt::format(" ({:.0f}%)", 100 * share);
    std::fprintf(stderr, "%sperfplug: read %s%s", erase_line, counted(samples, "sample").c_str(),
                 percent.c_str());
    progress_is_shown_ = true;
}

void Messages::clear_progress() {
    if (progress_is_shown_) std::fputs(erase_line, stderr);
    progress_is_shown_ = false;
}

} // namespace perfplug
