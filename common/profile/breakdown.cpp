// SPDX-License-Identifier: MIT
#include "common/profile/breakdown.h"

#include "common/profile/labels.h"

namespace perfplug {
namespace {

constexpr uint32_t no_group = UINT32_MAX;

// Numbers the groups of threads that the keys tell apart.
class ThreadGroups {
public:
    // A process goes by its main thread's last name, else by its first thread's.
    ThreadGroups(Tallies tallies, const Grouping& grouping) : grouping_(grouping) {
        if (!grouping.has(Key::process)) return;
        for (const perfplug_tally* tally : tallies) {
            const perfplug_thread& thread = *tally->thread;
            const perfplug_thread*& leader = leaders_[thread.pid];
            if (!leader || thread.tid == thread.pid) leader = &thread;
        }
    }

    uint32_t group_of(const perfplug_thread& thread) {
        uint32_t& group = by_thread_[thread.id];
        if (group != no_group) return group;
        Subject subject;
        name(subject, thread);
        return group = by_value_.try_emplace(subject, by_value_.size()).first->second;
    }

    void name(Subject& subject, const perfplug_thread& thread) const {
        if (grouping_.has(Key::process)) {
            subject.pid = thread.pid;
            subject.comm = leaders_.at(thread.pid)->comm;
        }
        if (grouping_.has(Key::thread)) subject.tid = thread.tid;
        if (grouping_.has(Key::thread) || grouping_.has(Key::comm)) subject.comm = thread.comm;
    }

private:
    const Grouping& grouping_;
    HashMap<int32_t, const perfplug_thread*> leaders_;
    IdTable<uint32_t> by_thread_{no_group};
    HashMap<Subject, uint32_t> by_value_;
};

} // namespace

Subjects::Id Subjects::id_of(const perfplug_frame& frame, const perfplug_symbol& function,
                             const perfplug_symbol& source) {
    const bool has_line = grouping_.has(Key::line);
    const char* file = has_line || grouping_.has(Key::file) ? source.file : nullptr;
    const uint32_t line = has_line && file ? source.line : 0;
    // Code without source is known by its function in place of a line, and by its binary in place
    // of a file. A marker has only its name.
    const bool has_binary = grouping_.has(Key::binary) || (grouping_.has(Key::file) && !file);
    const bool has_function =
        grouping_.has(Key::function) || (has_line && !file) || (has_binary && is_marker(frame));

    // Two scripts' functions may share the text of their name.
    const bool goes_by_name = function.name && !has_live_name(frame);
    const void* name = goes_by_name ? static_cast<const void*>(function.name) : &function;
    const auto [known, is_new] = by_address_.try_emplace({name, frame.module, file, line});
    if (!is_new) return known->second;

    Subject subject;
    const FunctionIdentity identity = identify(frame, function);
    if (has_function)
        subject.function = grouping_.merges_copies ? stable_name(identity.name) : identity.name;
    if (has_binary && frame.module)
        subject.binary = has_function ? identity.home : frame.module->name;
    if (file) subject.file = file;
    subject.line = line;
    const auto [entry, is_first] = by_value_.try_emplace(subject, subjects_.size());
    if (is_first) {
        subjects_.push_back(std::move(subject));
        was_outermost_.push_back(false);
    }
    return known->second = entry->second;
}

Subjects::Range Subjects::look_up(FrameId id) {
    const perfplug_frame& frame = host_.frame(id);
    Range& range = by_place_[frame.place];
    if (range.count) return range;

    if (frame.module) modules_.insert(frame.module);
    const bool splits = grouping_.splits_inlined || is_in_language(id);
    const bool wants_source = grouping_.has(Key::file) || grouping_.has(Key::line);
    const perfplug_detail detail = wants_source ? PERFPLUG_LINES
                                   : splits     ? PERFPLUG_INLINES
                                                : PERFPLUG_NAMES;
    const perfplug_symbol& outermost = host_.symbol(id, PERFPLUG_NAMES);
    range.start = ids_.size();
    for (const perfplug_symbol* level = &host_.symbol(id, detail); level;
         level = level->inlined_into) {
        const bool is_inlined = splits && level->inlined_into;
        ids_.push_back(id_of(frame, is_inlined ? *level : outermost, *level));
        if (!is_inlined || is_in_language(id)) was_outermost_[ids_.back()] = true;
        ++range.count;
    }
    return range;
}

std::vector<SubjectShare> break_down(Tallies tallies, Subjects& subjects, Measure measure) {
    struct Origin {
        Subjects::Id subject;
        const perfplug_thread* thread;
        perfplug_state state;
    };
    struct Recent {
        uint32_t group = no_group, row = 0;
    };
    ThreadGroups threads(tallies, subjects.grouping());
    const bool is_by_state = subjects.grouping().has(Key::state);
    std::vector<Cost> costs;
    std::vector<Origin> origins;
    HashMap<std::pair<Subjects::Id, uint32_t>, uint32_t> rows;
    IdTable<Recent> recent_rows; // spare nearly every look-up in `rows`

    for (const perfplug_tally* tally : tallies) {
        const perfplug_state state =
            is_by_state ? subjects.waits().wait_of(*tally).kind : PERFPLUG_NO_STATE;
        const uint32_t group = threads.group_of(*tally->thread) * state_count + state;
        bool is_leaf = true;
        for (const FrameId frame : subjects.frames_of(*tally)) {
            for (const Subjects::Id subject : subjects.at(frame)) {
                Recent& recent = recent_rows[subject];
                if (recent.group != group) {
                    recent = {group,
                              rows.try_emplace({subject, group}, costs.size()).first->second};
                    if (recent.row == costs.size()) {
                        costs.emplace_back();
                        origins.push_back({subject, tally->thread, state});
                    }
                }
                costs[recent.row].charge(*tally, std::exchange(is_leaf, false));
            }
        }
    }

    std::vector<SubjectShare> shares;
    shares.reserve(costs.size());
    for (size_t row = 0; row < costs.size(); ++row) {
        const auto [subject, thread, state] = origins[row];
        shares.push_back({subjects[subject], costs[row], subjects.is_inlined(subject)});
        threads.name(shares.back().subject, *thread);
        shares.back().subject.state = state;
    }

    const auto size_of = [&](const SubjectShare& share) {
        const Cost& cost = share.cost;
        return std::tuple(measured(cost, measure).weight, cost.total.weight, cost.self.weight);
    };
    std::ranges::sort(shares, [&](const SubjectShare& a, const SubjectShare& b) {
        return size_of(a) != size_of(b) ? size_of(a) > size_of(b) : a.subject < b.subject;
    });
    return shares;
}

} // namespace perfplug
