// SPDX-License-Identifier: MIT
// The screen and the keys, through ncurses.
#pragma once

#include "common/base/file.h"
#include "common/terminal/table.h"

struct screen;

namespace perfplug::top {

struct Line {
    std::vector<Table::Cell> cells; // as Table::lay_out() gives them
    bool is_reversed = false;
};

// A letter is its own code.
enum Keystroke : int {
    stroke_up = 0x1000,
    stroke_down,
    stroke_page_up,
    stroke_page_down,
    stroke_first,
    stroke_last,
    stroke_in,
    stroke_out,
    stroke_other
};

class Terminal {
public:
    // Null unless our standard output is a terminal that can show a screen. Sets the locale.
    static std::unique_ptr<Terminal> find();
    explicit Terminal(OwnedFile keys) : keys_(std::move(keys)) {}
    Terminal(const Terminal&) = delete;
    ~Terminal();

    // Takes the screen over, unless we are a job in the background. Says whether we have it.
    bool enter();
    // Puts everything back as it was.
    void leave();
    bool is_entered() const { return is_entered_; }
    // Asks for the size again, and has the next draw() paint everything.
    void reset();

    size_t width() const;
    size_t height() const;
    void draw(const std::vector<Line>& lines) const;

    int key_descriptor() const { return fileno(keys_.get()); }
    std::optional<int> take_key();

private:
    OwnedFile keys_;
    screen* screen_ = nullptr;
    bool is_entered_ = false, has_colour_ = false;
};

// Any bytes, as text that the locale can show.
std::string showable(std::string_view text);

} // namespace perfplug::top
