// SPDX-License-Identifier: MIT
#include "plugins/report/views.h"

#include "common/base/text.h"
#include "plugins/report/subject-columns.h"

namespace perfplug {
namespace {

std::vector<Table::Column> cost_columns(const Summary& summary) {
    if (summary.split) return {{"Time"}, {"Self"}, {"Total"}};
    return {{"Self"}, {"Total"}};
}

// Never blank, so that awk and sort can count on the columns.
std::vector<Table::Cell> cost_cells(const Cost& cost, const Summary& summary, Measure timed) {
    const uint64_t whole = summary.all.weight;
    std::vector<Table::Cell> cells;
    if (summary.split) cells.push_back({seconds_text(measured(cost, timed).weight)});
    for (const uint64_t weight : {cost.self.weight, cost.total.weight})
        cells.push_back(weight ? share_cell(weight, whole) : Table::Cell{"0%", Ink::faint});
    return cells;
}

// An only child stands right below its parent, so that a long chain doesn't run off the screen.
class Indenter {
public:
    std::string indent_of(const Branch& branch) {
        lengths_.resize(branch.depth);
        text_.resize(lengths_.empty() ? 0 : lengths_.back());
        std::string indent = text_;
        if (!branch.is_only) {
            indent += branch.is_last ? "`- " : "|- ";
            text_ += branch.is_last ? "   " : "|  ";
        }
        lengths_.push_back(text_.size());
        return indent;
    }

private:
    std::string text_;
    std::vector<size_t> lengths_; // of the text before the children at each depth
};

void print_tree(Screen& screen, const CallTree& tree, const TreeView& view) {
    std::vector<const SubjectShare*> shares;
    for (const Branch& branch : tree.branches) shares.push_back(&branch.share);
    const SubjectColumns columns(view.settings.grouping, shares);
    const bool goes_up = tree.direction == Direction::callers;
    std::vector<Table::Column> titles = cost_columns(view.summary);
    titles.insert(titles.end(),
                  {{"Binary", Table::Kind::text},
                   {goes_up ? "Function, then its callers" : "Function, then its callees",
                    Table::Kind::name}});
    Table table(std::move(titles));
    Indenter indenter;
    for (const Branch& branch : tree.branches) {
        Table::Cell name{columns.text(branch.share, Key::function),
                         branch.depth ? Ink::plain : Ink::bold};
        if (branch.folded) name = {fmt::format("({} smaller)", branch.folded), Ink::faint};
        name.indent = indenter.indent_of(branch);
        std::vector<Table::Cell> row = cost_cells(branch.share.cost, view.summary, Measure::total);
        row.insert(row.end(), {{columns.text(branch.share, Key::binary)}, name});
        table.add(std::move(row));
    }
    screen.add_row("");
    table.print(screen);
}

// The shares are of each row's own time.
void print_splits(Screen& screen, const TableView& view,
                  std::span<const SubjectShare* const> shares) {
    const SubjectColumns columns(view.settings.grouping, shares);
    Table table =
        columns.table({{"Time"}, {"Running"}, {"For CPU"}, {"Disk"}, {"Blocked"}, {"Idle"}});
    for (const SubjectShare* share : shares) {
        const TimeSplit& split = view.splits[share - view.side.shares.data()];
        std::vector<Table::Cell> cells{{seconds_text(split.whole())}};
        for (const uint64_t part :
             {split.running, split.runnable, split.on_disk, split.otherwise_asleep, split.idle})
            cells.push_back(part ? Table::Cell{percent(part, split.whole())}
                                 : Table::Cell{"-", Ink::faint});
        table.add(columns.row(std::move(cells), *share));
    }
    table.print(screen);
}

Table::Cell level_cell(double share) {
    if (share == 0) return {"0%", Ink::faint};
    return {share == 1 ? "100%" : share < 0.001 ? "<0.1%" : fmt::format("{:.1f}%", 100 * share)};
}

Table::Cell growth_cell(const ShareChange& step) {
    const std::string text = fmt::format("{:+.1f}%", 100 * step.growth());
    if (step.is_noise) return {'~' + text, Ink::faint};
    return {text, step.growth() > 0 ? Ink::red : Ink::green};
}

std::string describe_growth(double growth) {
    const double size = 100 * std::abs(growth);
    if (size < 0.05) return "The whole did not change";
    return fmt::format("The whole {} {:.{}f}%", growth > 0 ? "grew" : "shrank", size,
                       size < 10 ? 1 : 0);
}

void print_trend(Screen& screen, const DiffView& view, const SubjectColumns& columns, Trend trend,
                 std::string_view heading) {
    constexpr size_t most_noise_rows = 5;
    constexpr double usual_limit = 0.005;
    const bool is_noise = trend == Trend::noise;
    const size_t most_rows = is_noise && !view.settings.limit ? most_noise_rows : SIZE_MAX;
    const double limit = view.settings.limit.value_or(is_noise ? 0 : usual_limit);
    Table table = columns.table({{"Self"}, {"Change"}, {"Total"}, {"Change"}});
    size_t count = 0, shown = 0;
    for (const Change& change : view.changes) {
        if (change.trend != trend) continue;
        ++count;
        if (shown == most_rows || change.size() < limit) continue;
        ++shown;
        table.add(columns.row({level_cell(change.self.after), growth_cell(change.self),
                               level_cell(change.total.after), growth_cell(change.total)},
                              change.share()));
    }
    if (count == 0) return;
    screen.add_heading(heading);
    if (shown) table.print(screen);
    note_hidden(screen, count - shown);
}

void add_subject(JsonWriter& json, const SubjectShare& share, const Grouping& grouping) {
    const Subject& subject = share.subject;
    const bool has_line = grouping.has(Key::line), has_file = grouping.has(Key::file);
    if (has_line || !subject.function.empty()) json.add("function", text_or_null(subject.function));
    if (grouping.has(Key::function)) json.add("inlined", share.is_inlined);
    if (grouping.has(Key::binary) || has_file) json.add("binary", subject.binary);
    if (has_file || has_line) json.add("file", text_or_null(subject.file));
    if (has_line) json.add("line", subject.line);
    if (grouping.has(Key::comm) || grouping.has(Key::thread) || grouping.has(Key::process))
        json.add("comm", subject.comm);
    if (grouping.has(Key::process)) json.add("pid", subject.pid);
    if (grouping.has(Key::thread)) json.add("tid", subject.tid);
    if (grouping.has(Key::state)) json.add("state", text_or_null(state_name(subject.state)));
}

void add_step(JsonWriter& json, std::string_view key, const ShareChange& step) {
    json.add_object(
        key, {{"old", 100 * step.before}, {"new", 100 * step.after}, {"noise", step.is_noise}});
}

// For a cost or a summary.
void add_side(JsonWriter& json, std::string_view key, const auto* side) {
    if (!side) return json.add(key, json_null);
    json.begin_object(key);
    add_members(json, *side);
    json.end();
}

} // namespace

void note_hidden(Screen& screen, size_t count) {
    if (count)
        screen.add_text(fmt::format("{} more; --percent-limit 0 shows all", count), Ink::faint);
}

void print_rows(Screen& screen, const Settings& settings, const Summary& summary,
                std::span<const SubjectShare* const> shares) {
    const SubjectColumns columns(settings.grouping, shares);
    Table table = columns.table(cost_columns(summary));
    for (const SubjectShare* share : shares)
        table.add(columns.row(cost_cells(share->cost, summary, settings.measure), *share));
    table.print(screen);
}

void print(Screen& screen, const TableView& view) {
    print(screen, view.side.summary);
    if (view.side.shares.empty()) return;
    std::vector<const SubjectShare*> shown;
    for (const SubjectShare& share : view.side.shares)
        if (view.shows(share)) shown.push_back(&share);
    screen.add_row("");
    if (view.splits.empty())
        print_rows(screen, view.settings, view.side.summary, shown);
    else
        print_splits(screen, view, shown);
    note_hidden(screen, view.side.shares.size() - shown.size());
}

void print(Screen& screen, const TreeView& view) {
    print(screen, view.summary);
    for (const CallTree& tree : view.trees) print_tree(screen, tree, view);
}

void print(Screen& screen, const DiffView& view) {
    double old_whole = 0;
    for (const Side& side : view.before) {
        print(screen, side.summary, "Old: ");
        old_whole += double(side.summary.all.weight) / double(view.before.size());
    }
    print(screen, view.after.summary, "New: ");
    screen.add_text(
        fmt::format("{}. Below are shares of {}.",
                    describe_growth(double(view.after.summary.all.weight) / old_whole - 1),
                    view.settings.is_absolute ? "the old whole" : "each recording's own whole"));
    const std::string_view noise =
        view.before.size() > 1 ? "the spread between runs" : "sampling noise";
    if (view.changes.empty() || view.changes[0].trend == Trend::noise)
        screen.add_heading(fmt::format("No row changed by more than {}.", noise));

    std::vector<const SubjectShare*> shares;
    for (const Change& change : view.changes) shares.push_back(&change.share());
    const SubjectColumns columns(view.settings.grouping, shares);
    print_trend(screen, view, columns, Trend::grew, "Grew");
    print_trend(screen, view, columns, Trend::shrank, "Shrank");
    print_trend(screen, view, columns, Trend::appeared, "New");
    print_trend(screen, view, columns, Trend::vanished, "Gone");
    print_trend(screen, view, columns, Trend::noise, fmt::format("Within {} (~)", noise));
}

void add_members(JsonWriter& json, const TableView& view) {
    add_members(json, view.side.summary);
    json.begin_array("rows");
    for (size_t row = 0; row < view.side.shares.size(); ++row) {
        const SubjectShare& share = view.side.shares[row];
        if (!view.shows(share)) continue;
        json.begin_object();
        add_subject(json, share, view.settings.grouping);
        add_members(json, share.cost);
        if (!view.splits.empty()) add_members(json, view.splits[row]);
        json.end();
    }
    json.end();
}

std::string as_json(const TableView& view) {
    JsonWriter json;
    add_members(json, view);
    return json.finish();
}

// Flat, since a stack may be deeper than parsers let JSON nest.
std::string as_json(const TreeView& view) {
    JsonWriter json;
    add_members(json, view.summary);
    for (const CallTree& tree : view.trees) {
        const char* key = tree.direction == Direction::callers ? "callers" : "callees";
        json.add_objects(key, tree.branches, [&](const Branch& branch) {
            json.add("depth", branch.depth);
            if (branch.folded)
                json.add("folded", branch.folded);
            else
                add_subject(json, branch.share, view.settings.grouping);
            add_members(json, branch.share.cost);
        });
    }
    return json.finish();
}

std::string as_json(const DiffView& view) {
    constexpr const char* trends[] = {"grew", "shrank", "new", "gone", "noise"};
    JsonWriter json;
    constexpr const char* verdicts[] = {"passed", "inconclusive", "failed"};
    json.add("gate",
             text_or_null(view.settings.threshold ? verdicts[int(gate_of(view.changes))] : ""));
    add_side(json, "old", &view.before[0].summary);
    json.add_objects("runs", view.before,
                     [&](const Side& side) { add_members(json, side.summary); });
    add_side(json, "new", &view.after.summary);
    json.begin_array("rows");
    for (const Change& change : view.changes) {
        if (change.size() < view.settings.limit.value_or(0)) continue;
        json.begin_object();
        add_subject(json, change.share(), view.settings.grouping);
        json.add({{"trend", trends[int(change.trend)]},
                  {"past_threshold", change.gate == Gate::failed},
                  {"inconclusive", change.gate == Gate::inconclusive}});
        add_step(json, "self", change.self);
        add_step(json, "total", change.total);
        add_side(json, "old", change.runs[0] ? &change.runs[0]->cost : nullptr);
        add_side(json, "new", change.after ? &change.after->cost : nullptr);
        json.end();
    }
    return json.finish();
}

} // namespace perfplug
