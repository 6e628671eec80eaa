// SPDX-License-Identifier: MIT
#include "plugins/top/browser.h"

#include "common/base/text.h"
#include "common/terminal/fit.h"

namespace perfplug::top {
namespace {

constexpr std::string_view key_hints =
    "? help  q quit  Enter callers  t threads  w wall  i idle  p pause  s save";

constexpr std::string_view help_lines[] = {
    "Up, Down, j, k   choose a row; also PgUp, PgDn, Home and End",
    "Enter, Right     the callers of that function, or the functions of that thread",
    "Left, Esc        go back",
    "t                threads, or functions",
    "w                wall time, which has the waits too, or running time",
    "i                hide idle workers in wall time, or show them",
    "c                sort by Total, or by Self",
    "p, Space         pause, or go on; the program runs on meanwhile",
    "s                save the last minute as a recording, in the working folder",
    "o                the output of the command, and warnings",
    "Ctrl-L           draw the screen anew",
    "q                quit; a command that top has started gets SIGTERM",
    "",
    "Self is the time in a function itself, and Total includes what it calls.",
};

Line line_of(std::string_view text, Ink ink = Ink::plain) {
    return {{{showable(text), ink}}};
}

size_t moved(size_t place, int key, size_t page_size, size_t last) {
    const size_t step = key == stroke_up || key == stroke_down             ? 1
                        : key == stroke_page_up || key == stroke_page_down ? page_size
                                                                           : std::max(place, last);
    const bool goes_up = key == stroke_up || key == stroke_page_up || key == stroke_first;
    return std::min(goes_up ? place - std::min(place, step) : place + step, last);
}

} // namespace

Browser::Browser(const Settings& settings, Window& window, Backlog& backlog,
                 const Transcript* transcript)
    : settings_(settings),
      window_(window),
      backlog_(backlog),
      transcript_(transcript),
      choices_(settings.choices),
      levels_(1) {
    if (settings.starts_with_threads) toggle_threads();
}

void Browser::press(int key) {
    const Overlay before = std::exchange(overlay_, Overlay::none);
    if (key >= stroke_up && key <= stroke_last) {
        overlay_ = before;
        return move(key);
    }
    overlay_scroll_ = 0;
    switch (key) {
    case stroke_in: return before == Overlay::none ? go_in() : void();
    case stroke_out: return before == Overlay::none && levels_.size() > 1 ? go_out() : void();
    case 't': return toggle_threads();
    case 'w': return toggle_wall();
    case 'i':
        choices_.hides_idle ^= true;
        return tell(fmt::format("Idle workers are {} in wall time",
                                choices_.hides_idle ? "hidden" : "shown"));
    case 'c':
        choices_.sorts_by_total ^= true;
        return tell(choices_.sorts_by_total ? "Sorted by Total" : "Sorted by Self");
    case ' ':
    case 'p': return toggle_pause();
    case 's': return save();
    case 'o': overlay_ = before == Overlay::output ? Overlay::none : Overlay::output; return;
    case 'h':
    case '?': overlay_ = before == Overlay::help ? Overlay::none : Overlay::help; return;
    default: return;
    }
}

void Browser::move(int key) {
    constexpr size_t most_lines = 1 << 17;
    if (overlay_ != Overlay::none) {
        const bool counts_up = overlay_ == Overlay::output;
        const size_t place = moved(counts_up ? most_lines - overlay_scroll_ : overlay_scroll_, key,
                                   shown_rows_, most_lines);
        overlay_scroll_ = counts_up ? most_lines - place : place;
    } else if (!rows_.empty()) {
        Level& level = levels_.back();
        level.cursor = moved(level.cursor, key, shown_rows_, rows_.size() - 1);
        level.chosen = key == stroke_first ? std::nullopt : std::optional(rows_[level.cursor]);
    }
}

void Browser::go_in() {
    Level& level = levels_.back();
    if (rows_.empty() || !rows_[level.cursor].function) return;
    const Row& row = level.chosen.emplace(rows_[level.cursor]);
    Topic topic = level.topic;
    if (row.thread) {
        topic = {.thread = row.thread};
    } else {
        topic.kind = Topic::Kind::callers;
        topic.path.push_back(row.function);
        topic.state = choices_.is_wall ? row.state : "";
    }
    levels_.push_back({std::move(topic)});
    rows_.clear();
}

void Browser::go_out() {
    levels_.pop_back();
    rows_.clear();
}

void Browser::toggle_threads() {
    const bool has_threads = levels_.back().topic.kind == Topic::Kind::threads;
    levels_.assign(1, Level());
    if (!has_threads) levels_.push_back({{Topic::Kind::threads}});
    rows_.clear();
}

void Browser::toggle_wall() {
    if (!settings_.follows_sleeps) return tell("Sleeps are not followed; start top with --wall");
    choices_.is_wall ^= true;
    for (Level& level : levels_) level.chosen.reset();
}

void Browser::toggle_pause() {
    paused_records_ = is_paused_ ? FileDescriptor() : backlog_.copy();
    if (!(is_paused_ ^= true)) update();
}

void Browser::save() try {
    if (saver_) return;
    const FileDescriptor latest = is_paused_ ? FileDescriptor() : backlog_.copy();
    const FileDescriptor& records = is_paused_ ? paused_records_ : latest;
    if (!records) return tell("There are no samples to save");
    saver_.emplace(records, new_recording_name(), false);
} catch (const Error& error) {
    tell(error.what());
}

void Browser::collect_saved() {
    try {
        saver_->finish();
        saved_.push_back("saved " + saver_->path());
        tell(fmt::format("Saved; next: perfplug flamegraph -i {}", saver_->path()));
    } catch (const Error& error) {
        tell(saved_.emplace_back(error.what()));
    }
    saver_.reset();
}

std::vector<std::string> Browser::finish_saving() {
    if (saver_) collect_saved();
    return saved_;
}

void Browser::tell(std::string text) {
    constexpr std::chrono::seconds time_to_read(8);
    notice_ = std::move(text);
    notice_end_ = Clock::now() + time_to_read;
}

std::string Browser::heading(const Page& page) const {
    return fmt::format("{}. {}", settings_.title, page.summary());
}

std::string Browser::explain_emptiness() const {
    if (!snapshot_.running.length) return "";
    if (choices_.is_wall || levels_.back().topic.kind == Topic::Kind::callers)
        return "Nothing of that in this time.";
    return settings_.follows_sleeps ? "Nothing ran in this time. w shows where it waits."
                                    : "Nothing ran in this time. --wall shows where it waits.";
}

std::string Browser::last_line() const {
    if (saver_) return fmt::format("Saving {}...", saver_->path());
    if (Clock::now() < notice_end_) return notice_;
    const std::vector<std::string> output = transcript_ && overlay_ != Overlay::output
                                                ? transcript_->last_lines(1)
                                                : std::vector<std::string>();
    return output.empty() ? "" : "Output (o): " + output[0];
}

// The cursor stays with its row as that moves.
void Browser::draw_table(const Page& page, size_t width, size_t height, std::vector<Line>& lines) {
    rows_ = page.rows();
    if (rows_.empty()) return lines.push_back(line_of(explain_emptiness()));
    Level& level = levels_.back();
    const auto chosen = std::ranges::find_if(
        rows_, [&](const Row& row) { return !level.chosen || row.is_same(*level.chosen); });
    level.cursor =
        chosen != rows_.end() ? chosen - rows_.begin() : std::min(level.cursor, rows_.size() - 1);
    const bool has_titles = height > 1;
    shown_rows_ = std::min(height - has_titles, rows_.size());
    level.first_shown =
        std::clamp(level.first_shown, level.cursor + 1 - std::min(level.cursor + 1, shown_rows_),
                   std::min(level.cursor, rows_.size() - shown_rows_));
    auto cells = page.table(std::span(rows_).subspan(level.first_shown, shown_rows_), showable)
                     .lay_out(width);
    for (size_t i = !has_titles; i < cells.size(); ++i)
        lines.push_back({std::move(cells[i]), level.first_shown + i == level.cursor + 1});
}

void Browser::draw_overlay(size_t height, std::vector<Line>& lines) {
    std::vector<std::string> texts(std::begin(help_lines), std::end(help_lines));
    if (overlay_ == Overlay::output) {
        texts = transcript_ ? transcript_->last_lines(overlay_scroll_ + height)
                            : std::vector<std::string>();
        if (texts.empty())
            texts = {transcript_ ? "There is no output." : "The output goes to standard error."};
    }
    shown_rows_ = std::min(height, texts.size());
    overlay_scroll_ = std::min(overlay_scroll_, texts.size() - shown_rows_);
    for (const std::string& text :
         std::span(texts).subspan(overlay_ == Overlay::help ? overlay_scroll_ : 0, shown_rows_))
        lines.push_back(line_of(text));
}

// The smaller the window, the more gives way to the table.
std::vector<Line> Browser::draw(size_t width, size_t height) {
    constexpr size_t height_for_heading = 2, height_for_scope = 5, height_for_foot = 8;
    if (saver_ && saver_->has_ended()) collect_saved();
    const Page page = this->page();
    std::vector<Line> lines, foot;
    const char* mark = has_ended_ ? "[ended] " : is_paused_ ? "[paused] " : "";
    if (height >= height_for_heading)
        lines.push_back({{{mark, Ink::yellow}, {showable(heading(page)), Ink::bold}}});
    if (height >= height_for_scope)
        lines.push_back(
            {{{cut_middle(showable(overlay_ == Overlay::none ? page.scope() : ""), width)}}});
    if (height >= height_for_foot)
        foot = {line_of(last_line(), Ink::yellow), line_of(key_hints, Ink::faint)};
    const size_t room = std::max<size_t>(height - lines.size() - foot.size(), 1);
    overlay_ == Overlay::none ? draw_table(page, width, room, lines) : draw_overlay(room, lines);
    lines.resize(height - foot.size());
    lines.insert(lines.end(), foot.begin(), foot.end());
    return lines;
}

std::string Browser::plain_table(size_t width) const {
    const Page page = this->page();
    std::string text = printable(heading(page)) + '\n';
    if (!page.scope().empty()) text += printable(page.scope()) + '\n';
    if (page.rows().empty()) return text;
    const std::span rows =
        std::span(page.rows()).first(std::min(page.rows().size(), settings_.entries));
    for (const std::vector<Table::Cell>& cells : page.table(rows, printable).lay_out(width)) {
        for (const Table::Cell& cell : cells) text += cell.indent + cell.text;
        text += '\n';
    }
    return text;
}

} // namespace perfplug::top
