// SPDX-License-Identifier: MIT
#include "plugins/top/pages.h"

#include "common/base/text.h"
#include "common/profile/labels.h"

namespace perfplug::top {
namespace {

std::string_view state_of(const Activity& activity) {
    return activity.is_idle ? "idle" : state_name(activity.state);
}

// Finds the row of each function and state.
class RowFinder {
public:
    explicit RowFinder(std::vector<Row>& rows) : rows_(rows) {}

    // Null if that activity has had it already, as in a recursion.
    Row* find(const Function* function, const Activity& activity) {
        const auto [entry, is_new] =
            places_.try_emplace({function, state_of(activity).data()}, rows_.size(), nullptr);
        if (is_new) rows_.push_back({function, state_of(activity)});
        auto& [index, last] = entry->second;
        return std::exchange(last, &activity) == &activity ? nullptr : &rows_[index];
    }

private:
    std::vector<Row>& rows_;
    HashMap<std::pair<const Function*, const void*>, std::pair<size_t, const Activity*>> places_;
};

auto name_of(const Row& row) {
    const Function* function = row.function;
    return std::tuple(function ? std::string_view(function->name) : "",
                      function ? std::string_view(function->home) : "", row.state);
}

Table::Cell part_cell(uint64_t part, uint64_t whole) {
    return part ? share_cell(std::min(part, whole), whole) : Table::Cell{"0%", Ink::faint};
}

} // namespace

bool Row::is_same(const Row& other) const {
    if (thread && other.thread) return thread->tid == other.thread->tid;
    return function == other.function && state == other.state;
}

Page::Page(const Snapshot& snapshot, Topic topic, const Choices& choices)
    : topic_(std::move(topic)),
      choices_(choices),
      length_((choices.is_wall ? snapshot.wall : snapshot.running).length),
      lost_(snapshot.lost) {
    Times times;
    HashSet<int32_t> threads;
    for (const auto& [activity, time] :
         (choices.is_wall ? snapshot.wall : snapshot.running).times) {
        if (topic_.thread && activity->tid != topic_.thread->tid) continue;
        if (choices.hides_idle && activity->is_idle) {
            hidden_ += time;
            continue;
        }
        whole_ += time;
        threads.insert(activity->tid);
        times.emplace_back(activity, time);
    }
    thread_count_ = threads.size();
    if (topic_.kind == Topic::Kind::threads) {
        add_threads(times);
        return;
    }
    topic_.kind == Topic::Kind::callers ? add_callers(times) : add_functions(times);
    const auto size_of = [&](const Row& row) {
        return choices.sorts_by_total ? std::pair(row.total, row.self)
                                      : std::pair(row.self, row.total);
    };
    std::ranges::sort(rows_, [&](const Row& a, const Row& b) {
        return size_of(a) != size_of(b) ? size_of(a) > size_of(b) : name_of(a) < name_of(b);
    });
}

// Idle workers have one row for all.
void Page::add_functions(const Times& times) {
    RowFinder finder(rows_);
    for (const auto& [activity, time] : times) {
        uint64_t self = time;
        for (const Function* function : activity->functions) {
            if (Row* row = finder.find(function, *activity)) {
                row->self += std::exchange(self, 0);
                row->total += time;
            }
            if (activity->is_idle) break;
        }
    }
}

// Where a stack has the path twice, the innermost counts, so that the rows add up to its total.
void Page::add_callers(const Times& times) {
    RowFinder finder(rows_);
    for (const auto& [activity, time] : times) {
        if (choices_.is_wall && !topic_.state.empty() && state_of(*activity) != topic_.state)
            continue;
        const std::vector<const Function*>& functions = activity->functions;
        const auto found =
            std::search(functions.begin(), functions.end(), topic_.path.begin(), topic_.path.end());
        if (found == functions.end()) continue;
        const auto caller = found + std::ssize(topic_.path);
        Row& row = *finder.find(caller == functions.end() ? nullptr : *caller, *activity);
        if (found == functions.begin()) row.self += time;
        row.total += time;
    }
}

// A thread's function and state are those with most of its time. Here `self` is all but the idle.
void Page::add_threads(const Times& times) {
    struct Most {
        size_t row;
        uint64_t time = 0;
    };
    HashMap<int32_t, Most> threads;
    HashMap<std::tuple<int32_t, const Function*, std::string_view>, uint64_t> sums;
    for (const auto& [activity, time] : times) {
        const auto [entry, is_new] = threads.try_emplace(activity->tid, Most{rows_.size()});
        Most& most = entry->second;
        Row& row = is_new ? rows_.emplace_back() : rows_[most.row];
        row.thread = activity;
        row.total += time;
        if (!activity->is_idle) row.self += time;
        if (activity->state == PERFPLUG_RUNNING) row.running += time;
        if (activity->state == PERFPLUG_RUNNABLE) row.runnable += time;
        const Function* function = activity->functions[activity->is_idle];
        const uint64_t sum = sums[{activity->tid, function, state_of(*activity)}] += time;
        if (sum <= most.time) continue;
        most.time = sum;
        row.function = function;
        row.state = state_of(*activity);
    }
    std::ranges::sort(rows_, std::greater(), [&](const Row& row) {
        const bool is_at_work = 2 * row.self >= length_;
        return std::tuple(is_at_work, row.running, row.self, -row.thread->tid);
    });
}

std::string Page::summary() const {
    if (!length_)
        return choices_.is_wall ? "Wall time: no samples yet" : "Running time: no samples yet";
    std::string text = fmt::format("{} time in {:.1f} s: ", choices_.is_wall ? "Wall" : "Running",
                                   Seconds(std::chrono::nanoseconds(length_)).count());
    if (!choices_.is_wall)
        text += fmt::format("{:.0f}% of a CPU, ", 100 * double(whole_) / double(length_));
    text += counted(thread_count_, "thread");
    if (hidden_)
        text += fmt::format("; {} was idle, and is hidden", percent(hidden_, hidden_ + whole_));
    if (lost_) text += fmt::format("; {} lost", counted(lost_, "sample"));
    return text;
}

std::string Page::scope() const {
    std::string text;
    for (const Function* function : topic_.path)
        text += (text.empty() ? "Callers of " : " <- ") + function->name;
    if (topic_.thread)
        text += fmt::format("{} {} {}", text.empty() ? "Thread" : ", in thread",
                            topic_.thread->thread, topic_.thread->tid);
    return text;
}

Table Page::table(std::span<const Row> rows, std::string (*to_text)(std::string_view)) const {
    constexpr size_t share_width = 5, state_width = 7, name_width = 16; // so that columns stay put
    const bool is_of_threads = topic_.kind == Topic::Kind::threads;
    std::vector<Table::Column> columns;
    const auto add_shares = [&](std::initializer_list<std::string_view> titles) {
        for (const std::string_view title : titles)
            columns.push_back({title, Table::Kind::number, share_width});
    };
    is_of_threads ? add_shares({"Running"}) : add_shares({"Self", "Total"});
    if (is_of_threads && choices_.is_wall) add_shares({"Runnable", "Asleep"});
    if (is_of_threads) columns.push_back({"Thread", Table::Kind::path, name_width});
    if (choices_.is_wall) columns.push_back({"State", Table::Kind::text, state_width});
    if (!is_of_threads) columns.push_back({"Binary", Table::Kind::text, name_width});
    columns.push_back({is_of_threads                         ? "Mostly in"
                       : topic_.kind == Topic::Kind::callers ? "Caller"
                                                             : "Function",
                       Table::Kind::name});

    Table table(std::move(columns));
    for (const Row& row : rows) {
        std::vector<Table::Cell> cells;
        if (is_of_threads) {
            cells.push_back(part_cell(row.running, length_));
            if (choices_.is_wall)
                cells.insert(cells.end(),
                             {part_cell(row.runnable, length_),
                              part_cell(row.total - row.running - row.runnable, length_)});
            cells.push_back({fmt::format("{} {}", to_text(row.thread->thread), row.thread->tid)});
        } else {
            cells = {part_cell(row.self, whole_), part_cell(row.total, whole_)};
        }
        if (choices_.is_wall) cells.push_back({std::string(row.state)});
        if (!is_of_threads)
            cells.push_back({row.function ? to_text(base_name(row.function->home)) : ""});
        cells.push_back(row.function ? Table::Cell{to_text(row.function->name)}
                                     : Table::Cell{"(no caller)", Ink::faint});
        table.add(std::move(cells));
    }
    return table;
}

} // namespace perfplug::top
