// SPDX-License-Identifier: MIT
#include "common/terminal/screen.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstdlib>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/terminal/fit.h"

namespace perfplug {
namespace {

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

const char* pager_command() {
    for (const char* name : {"PERF_PAGER", "PAGER"})
        if (const char* command = std::getenv(name)) return command;
    return "less";
}

} // namespace

Ink heat_of(double share) {
    return share >= 0.05 ? Ink::red : share >= 0.005 ? Ink::green : Ink::plain;
}

Screen::Screen(Host host) : host_(host) {
    constexpr size_t usual_width = 80, usual_height = 24, least_width = 40;
    const int output = fileno(host.output());
    if (winsize size{}; ioctl(output, TIOCGWINSZ, &size) == 0) {
        const bool is_capable = variable("TERM") != "dumb";
        width_ = size.ws_col ? size.ws_col : usual_width;
        has_colour_ = is_capable && variable("NO_COLOR").empty();
        if (is_capable && output == STDOUT_FILENO && !host.flag("no-pager"))
            height_ = size.ws_row ? size.ws_row : usual_height;
    }
    if (const size_t given = parse_number<size_t>(trim(variable("COLUMNS"))).value_or(0))
        width_ = given;
    width_ = std::max(width_, least_width);
}

std::string Screen::painted(Ink ink, std::string_view text) const {
    constexpr int codes[] = {0, 1, 2, 31, 33, 32};
    if (!has_colour_ || ink == Ink::plain || text.empty()) return std::string(text);
    return fmt::format("\x1b[{}m{}\x1b[m", codes[int(ink)], text);
}

void Screen::add_text(std::string_view text, Ink ink) {
    const std::string safe = printable(text);
    if (width_of(safe) <= width_) return add_row(painted(ink, safe));
    std::string row;
    for (const std::string_view word : split(safe, ' ')) {
        if (!row.empty() && width_of(row) + 1 + width_of(word) > width_)
            add_row(painted(ink, std::exchange(row, "")));
        row.append(row.empty() ? "" : " ").append(cut_middle(word, width_));
    }
    add_row(painted(ink, row));
}

void Screen::add_heading(std::string_view text) {
    add_row("");
    add_text(text, Ink::bold);
}

// The pager reads a file, so that leaving it early breaks no pipe, and system() leaves Ctrl-C to
// it.
bool Screen::show_in_pager() const {
    constexpr int not_found = 127;
    const std::string_view pager = trim(pager_command());
    const FileDescriptor file(memfd_create("perfplug", 0));
    if (pager.empty() || write(file.get(), text_.data(), text_.size()) != ssize_t(text_.size()))
        return false;
    const std::string command = fmt::format("export LESS=\"${{LESS-FX}} -R\"; exec <{}; {}",
                                            path_of_descriptor(file.get()), pager);
    const int status = std::system(command.c_str());
    return status != -1 && !(WIFEXITED(status) && WEXITSTATUS(status) == not_found);
}

void Screen::show() const {
    const bool is_tall = size_t(std::ranges::count(text_, '\n')) >= height_;
    if (is_tall && show_in_pager()) return;
    host_.write(text_);
    (void)std::fflush(host_.output()); // before any message about it; the host reports errors
}

} // namespace perfplug
