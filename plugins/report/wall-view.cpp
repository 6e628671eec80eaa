// SPDX-License-Identifier: MIT
#include "plugins/report/wall-view.h"

#include "common/base/text.h"
#include "common/terminal/fit.h"
#include "common/terminal/table.h"

namespace perfplug {
namespace {

constexpr size_t most_waits = 12, most_idle_waits = 5, most_functions = 12, most_parts = 3;
constexpr size_t longest_threads_text = 22;

// "db 12", "8 x db", or "8 x worker-*" if their names only start alike.
std::string describe_threads(const std::map<int32_t, std::string>& threads) {
    if (threads.empty()) return "";
    const auto& [tid, first] = *threads.begin();
    if (threads.size() == 1) return fmt::format("{} {}", first, tid);
    std::string_view shared = first;
    bool are_alike = true;
    for (const auto& [other, name] : threads) {
        are_alike &= name == first;
        shared = shared.substr(0, std::ranges::mismatch(shared, name).in1 - shared.begin());
    }
    if (!are_alike && shared.size() < 3) return counted(threads.size(), "thread");
    return fmt::format("{} x {}{}", threads.size(), shared, are_alike ? "" : "*");
}

// How many of the rows to show: those above --percent-limit, or else some that matter.
template <class Row>
size_t count_shown(const WallView& view, std::span<Row> rows, size_t most, uint64_t usual_least,
                   auto weight_of) {
    const std::optional<double> limit = view.table.settings.limit;
    const double least =
        limit ? *limit * double(view.table.side.summary.all.weight) : double(usual_least);
    const size_t count = std::ranges::count_if(
        rows, [&](const Row& row) { return double(weight_of(row)) >= least; });
    return limit ? count : std::min(count, most);
}

class WaitTable {
public:
    WaitTable(const WallView& view, size_t screen_width)
        : view_(view), screen_width_(screen_width) {}

    void add(const WaitRow& row) {
        const bool is_runnable = row.kind == PERFPLUG_RUNNABLE;
        std::vector<std::string> words{is_runnable ? "(preempted, or woken and not yet run)"
                                                   : row.function.name};
        const bool has_one_way = row.callers.size() == 1;
        if (has_one_way) add_callers(words, row.callers[0].functions);
        lines_.push_back({row.weight, is_runnable ? "CPU" : state_name(row.kind),
                          describe_threads(row.threads), words, true});
        if (row.is_idle) return;
        if (!has_one_way) add_parts(row, row.callers);
        add_parts(row, row.wakers);
    }

    void print(Screen& screen) const {
        constexpr size_t numbers_width = 22, least_room = 30;
        size_t kinds = 4, threads = 7;
        for (const Line& line : lines_) {
            kinds = std::max(kinds, line.kind.size());
            threads = std::max(threads, width_of(threads_text(line)));
        }
        const size_t taken = numbers_width + kinds + threads;
        const size_t room = std::max(screen_width_, taken + least_room) - taken;
        Table table({{"Time"},
                     {"Share"},
                     {"Wait", Table::Kind::text},
                     {"Threads", Table::Kind::text},
                     {"Function < its callers", Table::Kind::name}});
        for (const Line& line : lines_) add_line(table, line, room);
        table.print(screen);
    }

private:
    struct Line {
        uint64_t weight;
        std::string kind, threads;
        std::vector<std::string> words;
        bool is_wait = false; // else a part of the one before
    };

    static std::string threads_text(const Line& line) {
        return cut_end(printable(line.threads), longest_threads_text);
    }

    static void add_callers(std::vector<std::string>& words,
                            std::span<const std::string> functions) {
        for (const std::string& function : functions) words.push_back("< " + function);
    }

    void add_parts(const WaitRow& row, std::span<const WaitPart> parts) {
        const size_t count = count_shown(view_, parts, most_parts, row.weight / 100,
                                         [](const WaitPart& part) { return part.weight; });
        for (const WaitPart& part : parts.first(count)) {
            std::span functions(part.functions);
            std::vector<std::string> words;
            if (!part.waker.empty()) {
                words.push_back(part.waker + (functions.empty() ? "" : ":"));
                if (!functions.empty()) words.push_back(functions[0]);
                functions = functions.subspan(!functions.empty());
            } else if (functions.empty()) {
                words.emplace_back("(no caller)");
            }
            add_callers(words, functions);
            lines_.push_back({part.weight, "", describe_threads(part.threads), words});
        }
    }

    // What doesn't fit goes on in further rows.
    void add_line(Table& table, const Line& line, size_t room) const {
        const Ink ink = line.is_wait ? Ink::plain : Ink::faint;
        std::vector<Table::Cell> cells{
            {seconds_text(line.weight), ink},
            {percent(line.weight, view_.table.side.summary.all.weight), ink},
            {line.kind},
            {threads_text(line), ink},
            {"", Ink::plain, line.is_wait ? "" : "  "}};
        for (const std::string& word : line.words) {
            const Table::Cell& cell = cells.back();
            if (!cell.text.empty() &&
                cell.indent.size() + width_of(printable(cell.text + ' ' + word)) > room)
                table.add(std::exchange(
                    cells, {{}, {}, {}, {}, {"", Ink::plain, line.is_wait ? "  " : "    "}}));
            cells.back().text.append(cells.back().text.empty() ? "" : " ") += word;
        }
        table.add(std::move(cells));
    }

    const WallView& view_;
    size_t screen_width_;
    std::vector<Line> lines_;
};

void print_waits(Screen& screen, const WallView& view, bool is_idle) {
    std::vector<const WaitRow*> rows;
    uint64_t whole = 0;
    for (const WaitRow& row : view.time.waits) {
        if (row.is_idle != is_idle) continue;
        rows.push_back(&row);
        whole += row.weight;
    }
    const size_t count = count_shown(view, std::span(rows), is_idle ? most_idle_waits : most_waits,
                                     whole / 1000, [](const WaitRow* row) { return row->weight; });
    if (count == 0) return;
    screen.add_heading(is_idle ? "Idle, waiting for work (--no-idle hides these)" : "Waiting");
    WaitTable table(view, screen.width());
    for (const WaitRow* row : std::span(rows).first(count)) table.add(*row);
    table.print(screen);
    note_hidden(screen, rows.size() - count);
}

void print_running(Screen& screen, const WallView& view) {
    const std::span shares(view.time.running);
    const Summary& summary = view.table.side.summary;
    std::vector<const SubjectShare*> shown;
    for (const SubjectShare& share :
         shares.first(count_shown(view, shares, most_functions, summary.split->running / 1000,
                                  [](const SubjectShare& each) { return each.cost.self.weight; })))
        shown.push_back(&share);
    if (shown.empty()) return;
    screen.add_heading("Running");
    print_rows(screen, view.table.settings, summary, shown);
    note_hidden(screen, shares.size() - shown.size());
}

void add_threads(JsonWriter& json, const std::map<int32_t, std::string>& threads) {
    json.add_objects("threads", threads, [&](const auto& thread) {
        json.add({{"tid", thread.first}, {"comm", thread.second}});
    });
}

void add_parts(JsonWriter& json, std::string_view key, std::span<const WaitPart> parts) {
    json.add_objects(key, parts, [&](const WaitPart& part) {
        if (!part.waker.empty()) json.add("waker", part.waker);
        json.add("weight", part.weight);
        json.add_array("functions", part.functions);
        add_threads(json, part.threads);
    });
}

} // namespace

void print(Screen& screen, const WallView& view) {
    print(screen, view.table.side.summary);
    const TimeSplit& split = *view.table.side.summary.split;
    const bool mostly_runs = 2 * split.running > split.whole() - split.idle;
    if (mostly_runs) print_running(screen, view);
    print_waits(screen, view, false);
    if (!mostly_runs) print_running(screen, view);
    print_waits(screen, view, true);
}

std::string as_json(const WallView& view) {
    JsonWriter json;
    add_members(json, view.table);
    json.add_objects("waits", view.time.waits, [&](const WaitRow& row) {
        json.add({{"state", state_name(row.kind)},
                  {"is_idle", row.is_idle},
                  {"function", text_or_null(row.function.name)},
                  {"binary", row.function.home},
                  {"weight", row.weight}});
        add_threads(json, row.threads);
        add_parts(json, "callers", row.callers);
        add_parts(json, "wakers", row.wakers);
    });
    return json.finish();
}

} // namespace perfplug
