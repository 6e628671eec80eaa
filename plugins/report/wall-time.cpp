// SPDX-License-Identifier: MIT
#include "plugins/report/wall-time.h"

#include "common/base/sorted.h"

namespace perfplug {
namespace {

// Enough to tell waits apart. A waker's own code is further off, above that which frees its locks.
constexpr size_t sleepers_callers = 4, wakers_callers = 8;

std::vector<std::string> names_of(std::span<const FunctionIdentity> functions) {
    std::vector<std::string> names;
    for (const FunctionIdentity& function : functions) names.push_back(function.name);
    return names;
}

class WaitGatherer {
public:
    WaitGatherer(WaitView& view, bool finds_wakers) : view_(view), finds_wakers_(finds_wakers) {}

    void add(const perfplug_tally& tally) {
        const auto [known, is_new] = by_stack_.try_emplace({tally.stack, tally.state});
        if (is_new) known->second = place_of(tally);
        const auto [index, callers] = known->second;
        WaitRow& row = rows_[index];
        charge(row, tally, tally.thread);
        if (!is_asleep(tally.state)) return;
        charge(row.callers[callers], tally, tally.thread);
        if (!finds_wakers_) return;
        const size_t waker = part_of(
            index, row.wakers,
            {view_.describe_waker(tally), names_of(view_.waking_functions(tally, wakers_callers))});
        charge(row.wakers[waker], tally, view_.waking_thread(tally));
    }

    std::vector<WaitRow> finish() {
        for (WaitRow& row : rows_)
            for (std::vector<WaitPart>* parts : {&row.callers, &row.wakers})
                sort_rows(*parts, std::greater(), &WaitPart::weight);
        sort_rows(rows_, std::greater(), &WaitRow::weight);
        return std::move(rows_);
    }

private:
    static void charge(auto& account, const perfplug_tally& tally, const perfplug_thread* thread) {
        account.weight += tally.weight;
        if (thread) account.threads[thread->tid] = thread->comm;
    }

    size_t part_of(size_t row, std::vector<WaitPart>& parts, WaitPart part) {
        const auto [entry, is_new] =
            parts_.try_emplace({row, part.waker, part.functions}, parts.size());
        if (is_new) parts.push_back(std::move(part));
        return entry->second;
    }

    // Its row, and its part among that row's callers.
    std::pair<size_t, size_t> place_of(const perfplug_tally& tally) {
        const Wait wait = view_.wait_of(tally);
        std::vector<FunctionIdentity> functions;
        if (is_asleep(tally.state)) functions = view_.blocked_functions(tally, sleepers_callers);
        const FunctionIdentity function = functions.empty() ? FunctionIdentity() : functions[0];
        const auto [entry, is_new] = row_indexes_.try_emplace(
            {wait.kind, wait.is_idle, function.name, function.home}, rows_.size());
        if (is_new) rows_.push_back({wait.kind, wait.is_idle, function});
        const size_t index = entry->second;
        if (!is_asleep(tally.state)) return {index, 0};
        return {index, part_of(index, rows_[index].callers,
                               {"", names_of(std::span(functions).subspan(!functions.empty()))})};
    }

    WaitView& view_;
    bool finds_wakers_;
    std::vector<WaitRow> rows_;
    HashMap<std::pair<const perfplug_stack*, uint64_t>, std::pair<size_t, size_t>> by_stack_;
    HashMap<std::tuple<perfplug_state, bool, std::string, std::string>, size_t> row_indexes_;
    HashMap<std::tuple<size_t, std::string, std::vector<std::string>>, size_t> parts_;
};

} // namespace

WallTime break_down_wall_time(Tallies tallies, Subjects& subjects, bool finds_wakers) {
    WaitGatherer waits(subjects.waits(), finds_wakers);
    std::vector<const perfplug_tally*> running;
    for (const perfplug_tally* tally : tallies)
        if (tally->state == PERFPLUG_RUNNING)
            running.push_back(tally);
        else if (tally->weight)
            waits.add(*tally);
    WallTime time{waits.finish(), break_down(running, subjects, Measure::self)};
    std::erase_if(time.running, [](const SubjectShare& share) { return !share.cost.self.weight; });
    return time;
}

std::vector<TimeSplit> split_by_thread(Tallies tallies, Subjects& subjects,
                                       std::vector<SubjectShare>& shares) {
    const Grouping& grouping = subjects.grouping();
    const auto key_of = [&](int32_t pid, int32_t tid, std::string_view comm) {
        const bool has_name = grouping.has(Key::thread) || grouping.has(Key::comm);
        return std::tuple(grouping.has(Key::process) ? pid : 0, grouping.has(Key::thread) ? tid : 0,
                          std::string(has_name ? comm : ""));
    };
    HashMap<std::tuple<int32_t, int32_t, std::string>, TimeSplit> by_key;
    for (const perfplug_tally* tally : tallies)
        by_key[key_of(tally->thread->pid, tally->thread->tid, tally->thread->comm)].add(
            subjects.waits().wait_of(*tally), tally->weight);
    const auto split_of = [&](const SubjectShare& share) {
        return by_key[key_of(share.subject.pid, share.subject.tid, share.subject.comm)];
    };
    sort_rows(shares, std::greater(), [&](const SubjectShare& share) {
        const TimeSplit split = split_of(share);
        return split.whole() - split.idle;
    });
    std::vector<TimeSplit> splits(shares.size());
    std::ranges::transform(shares, splits.begin(), split_of);
    return splits;
}

} // namespace perfplug
