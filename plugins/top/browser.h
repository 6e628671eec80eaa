// SPDX-License-Identifier: MIT
// What is on the screen, and what the keys do to it.
#pragma once

#include "plugins/top/backlog.h"
#include "plugins/top/helpers.h"
#include "plugins/top/pages.h"
#include "plugins/top/terminal.h"
#include "plugins/top/transcript.h"

namespace perfplug::top {

class Browser {
public:
    // The transcript may be null.
    Browser(const Settings& settings, Window& window, Backlog& backlog,
            const Transcript* transcript);

    void update() { snapshot_ = window_.snapshot(); }
    void press(int key);
    bool is_paused() const { return is_paused_; }
    // The recorder has ended. False if that was known.
    bool note_the_end() { return !std::exchange(has_ended_, true); }
    // Waits for a file that is being saved, and names all that were.
    std::vector<std::string> finish_saving();

    std::vector<Line> draw(size_t width, size_t height);
    std::string plain_table(size_t width) const;

private:
    enum class Overlay : uint8_t { none, help, output };
    struct Level {
        Topic topic;
        std::optional<Row> chosen = {}; // until the user moves, the first row is
        size_t cursor = 0, first_shown = 0;
    };

    Page page() const { return {snapshot_, levels_.back().topic, choices_}; }
    void move(int key);
    void go_in();
    void go_out();
    void toggle_threads();
    void toggle_wall();
    void toggle_pause();
    void save();
    void collect_saved();
    void tell(std::string text);
    std::string heading(const Page& page) const;
    std::string explain_emptiness() const;
    std::string last_line() const;
    void draw_table(const Page& page, size_t width, size_t height, std::vector<Line>& lines);
    void draw_overlay(size_t height, std::vector<Line>& lines);

    const Settings& settings_;
    Window& window_;
    Backlog& backlog_;
    const Transcript* transcript_;
    Choices choices_;
    Snapshot snapshot_;
    std::vector<Level> levels_;
    std::vector<Row> rows_; // of the last level, as they were drawn
    size_t shown_rows_ = 1;
    Overlay overlay_ = Overlay::none;
    size_t overlay_scroll_ = 0; // down in the help, and up in the output
    bool is_paused_ = false, has_ended_ = false;
    FileDescriptor paused_records_;
    std::optional<Saver> saver_;
    std::vector<std::string> saved_; // a sentence on each file
    std::string notice_;
    Clock::time_point notice_end_;
};

} // namespace perfplug::top
