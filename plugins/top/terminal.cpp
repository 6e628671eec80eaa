// SPDX-License-Identifier: MIT
#include "plugins/top/terminal.h"

#include <fcntl.h>
#include <langinfo.h>
#include <sys/ioctl.h>

#include <clocale>

#include "common/base/text.h"
#include "common/terminal/fit.h"

// Even so they define many short names, which is why this file is the last of the plugin's.
#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>
#undef lines

namespace perfplug::top {
namespace {

attr_t attribute_of(Ink ink, bool has_colour) {
    if (ink == Ink::bold || ink == Ink::faint) return ink == Ink::bold ? A_BOLD : A_DIM;
    return ink != Ink::plain && has_colour ? COLOR_PAIR(int(ink)) : A_NORMAL;
}

bool can_move_cursor() {
    if (int problem = 0; setupterm(nullptr, STDOUT_FILENO, &problem) != OK) return false;
    const bool can = cursor_address;
    del_curterm(cur_term);
    return can;
}

bool start_colours() {
    const char* refusal = std::getenv("NO_COLOR");
    if ((refusal && *refusal) || start_color() != OK || use_default_colors() != OK) return false;
    init_pair(short(Ink::red), COLOR_RED, -1);
    init_pair(short(Ink::yellow), COLOR_YELLOW, -1);
    init_pair(short(Ink::green), COLOR_GREEN, -1);
    return has_colors();
}

} // namespace

std::string showable(std::string_view text) {
    if (nl_langinfo(CODESET) == std::string_view("UTF-8")) return printable(text);
    std::string plain;
    for (const uint8_t byte : printable(text))
        plain += byte < 0x80 ? std::string(1, char(byte)) : fmt::format("\\x{:02x}", byte);
    return plain;
}

std::unique_ptr<Terminal> Terminal::find() {
    if (!isatty(STDOUT_FILENO) || !can_move_cursor()) return nullptr;
    OwnedFile keys(fopen("/dev/tty", "re"));
    if (!keys && isatty(STDIN_FILENO))
        keys.reset(fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r"));
    if (!keys) return nullptr;
    (void)std::setlocale(LC_CTYPE, "");
    return std::make_unique<Terminal>(std::move(keys));
}

Terminal::~Terminal() {
    leave();
    if (screen_) delscreen(screen_);
}

bool Terminal::enter() {
    constexpr int milliseconds_for_escape = 50;
    if (const pid_t in_front = tcgetpgrp(STDOUT_FILENO);
        is_entered_ || (in_front > 0 && in_front != getpgrp()))
        return is_entered_;
    if (!screen_) {
        screen_ = newterm(nullptr, stdout, keys_.get());
        if (!screen_) fail("cannot use this terminal; check $TERM, or give --stdio");
        has_colour_ = start_colours();
        cbreak();
        noecho();
        keypad(stdscr, true);
        nodelay(stdscr, true);
        set_escdelay(milliseconds_for_escape);
        typeahead(-1);
        curs_set(0);
    }
    reset();
    wrefresh(stdscr);
    return is_entered_ = true;
}

void Terminal::leave() {
    if (std::exchange(is_entered_, false)) endwin();
}

void Terminal::reset() {
    if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

size_t Terminal::width() const {
    return getmaxx(stdscr);
}

size_t Terminal::height() const {
    return getmaxy(stdscr);
}

void Terminal::draw(const std::vector<Line>& lines) const {
    werase(stdscr);
    for (size_t row = 0; row < std::min(lines.size(), height()); ++row) {
        const bool is_reversed = lines[row].is_reversed;
        size_t room = width();
        wmove(stdscr, int(row), 0);
        for (const Table::Cell& cell : lines[row].cells) {
            const std::string text = cut_end(cell.indent + cell.text, room);
            wattrset(stdscr, int(is_reversed ? A_REVERSE : attribute_of(cell.ink, has_colour_)));
            waddstr(stdscr, text.c_str());
            room -= width_of(text);
        }
        if (is_reversed) waddstr(stdscr, std::string(room, ' ').c_str());
    }
    wrefresh(stdscr);
}

std::optional<int> Terminal::take_key() {
    constexpr int escape = 0x1b, rubout = 0x7f;
    switch (const int key = wgetch(stdscr)) {
    case ERR: return std::nullopt;
    case KEY_UP:
    case 'k': return stroke_up;
    case KEY_DOWN:
    case 'j': return stroke_down;
    case KEY_PPAGE: return stroke_page_up;
    case KEY_NPAGE: return stroke_page_down;
    case KEY_HOME:
    case 'g': return stroke_first;
    case KEY_END:
    case 'G': return stroke_last;
    case KEY_RIGHT:
    case KEY_ENTER:
    case '\n':
    case '\r': return stroke_in;
    case KEY_LEFT:
    case KEY_BACKSPACE:
    case rubout:
    case escape: return stroke_out;
    default: return key < rubout ? key : stroke_other;
    }
}

} // namespace perfplug::top
