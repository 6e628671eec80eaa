// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/graph-builder.h"

#include <linux/perf_event.h>

#include "common/base/sorted.h"
#include "common/base/text.h"
#include "common/plugin/sampled-events.h"
#include "common/profile/labels.h"

namespace perfplug {
namespace {

// The index of the item that `key` stands for, which is appended if the key is new.
template <class Ids, class Item>
uint32_t intern(Ids& ids, const typename Ids::key_type& key, std::vector<Item>& items,
                const Item& item) {
    const auto [entry, is_new] = ids.try_emplace(key, items.size());
    if (is_new) items.push_back(item);
    return entry->second;
}

Kind kind_of(const perfplug_frame& frame) {
    if (frame.reason == PERFPLUG_UNSAMPLED) return Kind::unsampled;
    if (frame.origin == PERFPLUG_MISSING) return Kind::missing;
    if (frame.origin == PERFPLUG_TRUNCATED) return Kind::truncated;
    if (!frame.module) return frame.context == PERFPLUG_KERNEL ? Kind::kernel : Kind::unknown;
    switch (frame.module->kind) {
    case PERFPLUG_MODULE_KERNEL:
    case PERFPLUG_MODULE_KERNEL_MODULE: return Kind::kernel;
    case PERFPLUG_MODULE_BPF: return Kind::bpf;
    case PERFPLUG_MODULE_JIT: return Kind::jit;
    default: return Kind::user;
    }
}

// By name, or else by what is counted: one perf's "cycles" is another's "cycles:P". The numbers of
// tracepoints change from boot to boot.
const perfplug_event* counterpart(const Event& event,
                                  std::span<const perfplug_event* const> others) {
    for (const perfplug_event* other : others)
        if (other->name == event.name) return other;
    for (const perfplug_event* other : others)
        if (other->type == event.type && other->config == event.config &&
            event.type != PERF_TYPE_TRACEPOINT)
            return other;
    return nullptr;
}

// Stacks that differ only in their addresses have become the same. Returns where each one went.
std::vector<uint32_t> append_merged(const std::vector<Tally>& tallies, std::vector<Tally>& merged) {
    std::vector<std::pair<std::array<uint32_t, 5>, uint32_t>> order;
    order.reserve(tallies.size());
    for (const Tally& tally : tallies)
        order.push_back({{tally.repaired, tally.recorded, tally.thread, tally.line, tally.finding},
                         uint32_t(order.size())});
    std::ranges::sort(order);
    std::vector<uint32_t> places(tallies.size());
    for (size_t i = 0; i < order.size(); ++i) {
        const Tally& tally = tallies[order[i].second];
        if (i == 0 || order[i].first != order[i - 1].first) {
            merged.push_back(tally);
        } else {
            merged.back().samples += tally.samples;
            merged.back().weight += tally.weight;
        }
        places[order[i].second] = merged.size() - 1;
    }
    return places;
}

} // namespace

void GraphBuilder::add(std::string name, const perfplug_profile& profile, const SampleLog& log) {
    if (profile.tally_count == 0)
        fail("{}: there are no samples to draw; check the recording and the filters", name);
    side_ = graph_.recordings.empty() ? new_side : base_side;
    graph_.recordings.push_back({std::move(name), assess_stacks(host_, profile),
                                 assess_coverage(profile, tallies_of(profile))});
    graph_.weighs_samples = std::string_view(profile.weight_name) == "samples";
    const auto sampled = sampled_events(profile);
    if (side_ == new_side)
        for (const perfplug_event* event : sampled)
            graph_.events.push_back({event->name, std::string(weight_unit(profile, *event)),
                                     event->type, event->config});

    TallyIds tally_ids;
    tally_ids.reserve(profile.tally_count);
    for (uint32_t index = 0; index < graph_.events.size(); ++index)
        add_event(profile, side_ == new_side ? sampled[index] : find_in_base(index, sampled), index,
                  tally_ids);
    log.append_moments(tally_ids, graph_.moments);

    std::ranges::stable_sort(graph_.calls);
    drop_repeats(graph_.calls);
}

const perfplug_event* GraphBuilder::find_in_base(
    uint32_t index, std::span<const perfplug_event* const> sampled) const {
    const Event& event = graph_.events[index];
    if (const perfplug_event* found = counterpart(event, sampled)) return found;
    const std::string problem =
        fmt::format("{} has no samples of {}", graph_.recordings[base_side].name, event.name);
    if (index == 0)
        fail("{}, but has {}; record both with the same event, or pick one with -e", problem,
             sampled.front()->name);
    host_.say(PERFPLUG_WARNING, "{}", problem);
    graph_.notices.push_back(problem);
    return nullptr;
}

void GraphBuilder::add_event(const perfplug_profile& profile, const perfplug_event* event,
                             uint32_t index, TallyIds& tally_ids) {
    std::vector<const perfplug_tally*> sources;
    std::vector<Tally> tallies;
    std::vector<Descent> repaired, recorded;
    paths_.clear();
    for (const perfplug_tally* tally : tallies_of(profile)) {
        if (tally->event != event) continue;
        const perfplug_stack& stack = *tally->stack;
        const uint32_t thread = thread_id(*tally->thread), at = tallies.size();
        sources.push_back(tally);
        tallies.push_back(
            {side_, index, thread, 0, 0, 0, finding_id(stack), tally->samples, tally->weight});
        repaired.push_back({paths_.size(), stack.count, at, thread_steps_[thread]});
        add_repaired_path(stack);
        if (std::ranges::equal(frames_of(stack), recorded_frames_of(stack))) continue;
        recorded.push_back({paths_.size(), stack.recorded_count, at, thread_steps_[thread]});
        add_recorded_path(stack);
    }
    walk(repaired, true, [&](uint32_t at, Position leaf) {
        tallies[at].repaired = tallies[at].recorded = leaf.node;
        tallies[at].line = leaf.line;
    });
    walk(recorded, false, [&](uint32_t at, Position leaf) { tallies[at].recorded = leaf.node; });
    const std::vector<uint32_t> places = append_merged(tallies, graph_.tallies);
    for (size_t i = 0; i < sources.size(); ++i) tally_ids[sources[i]] = places[i];
}

void GraphBuilder::add_repaired_path(const perfplug_stack& stack) {
    for (const FrameId frame : frames_of(stack)) paths_.push_back(steps_id(frame));
}

// The frames that repair keeps stay in their order, but may change their role and so their id.
void GraphBuilder::add_recorded_path(const perfplug_stack& stack) {
    const std::span recorded = recorded_frames_of(stack);
    auto next = recorded.begin();
    const auto drop_until = [&](auto end) {
        for (; next != end; ++next) paths_.push_back(as_dropped(steps_id(*next), stack.reason));
    };
    for (const FrameId id : frames_of(stack)) {
        if (next == recorded.end()) break;
        if (*next != id) {
            const perfplug_frame& frame = host_.frame(id);
            if (frame.origin != PERFPLUG_RECORDED) continue;
            const auto kept = std::find_if(next, recorded.end(), [&](FrameId other) {
                return host_.frame(other).address == frame.address;
            });
            if (kept == recorded.end()) continue;
            drop_until(kept);
        }
        paths_.push_back(steps_id(*next++));
    }
    drop_until(recorded.end());
}

// A multikey quicksort: the stacks that agree so far move down the tree together. Walking each by
// itself would miss the cache at nearly every frame.
template <class Arrive>
void GraphBuilder::walk(std::span<Descent> all, bool keeps_calls, Arrive arrive) {
    std::vector<std::pair<std::span<Descent>, Position>> groups{{all, {}}};
    while (!groups.empty()) {
        const auto [group, at] = groups.back();
        groups.pop_back();
        if (group.empty()) continue;
        const uint32_t steps = group[group.size() / 2].next;
        const auto not_less =
            std::partition(group.begin(), group.end(), [&](auto& w) { return w.next < steps; });
        const auto greater =
            std::partition(not_less, group.end(), [&](auto& w) { return w.next == steps; });
        groups.emplace_back(std::span(group.begin(), not_less), at);
        groups.emplace_back(std::span(greater, group.end()), at);

        const std::span equal(not_less, greater);
        if (steps == none) {
            for (const Descent& descent : equal) arrive(descent.tally, at);
        } else {
            groups.emplace_back(equal, descend(at, steps_[steps], keeps_calls));
            for (Descent& descent : equal)
                descent.next = descent.left ? paths_[descent.first + --descent.left] : none;
        }
    }
}

GraphBuilder::Position GraphBuilder::descend(Position at, const Steps& steps, bool keeps_calls) {
    for (const Step& step : steps) {
        const uint32_t node = intern(node_ids_, uint64_t{at.node} << 32 | step.label, graph_.nodes,
                                     {at.node, step.function, step.note});
        if (at.line && keeps_calls) graph_.calls.push_back({node, at.line});
        at = {node, step.line};
    }
    return at;
}

GraphBuilder::Step GraphBuilder::step(const FrameLabel& function, uint32_t note, uint32_t line) {
    const uint32_t id = function_id(function);
    return {id, note, labels_.try_emplace({id, note}, labels_.size()).first->second, line};
}

// A diff has no boxes for threads, since the two programs may have different names.
uint32_t GraphBuilder::thread_id(const perfplug_thread& thread) {
    uint32_t& id = threads_[thread.id];
    if (id == none) {
        id = graph_.threads.size();
        const std::string comm = *thread.comm ? thread.comm : "[unknown]";
        graph_.threads.push_back({comm, thread.tid});
        const Steps steps = is_diff_ ? Steps() : Steps{step({comm, ""}, 0, 0)};
        thread_steps_.push_back(intern(steps_ids_, steps, steps_, steps));
    }
    return id;
}

uint32_t GraphBuilder::look_up_steps(FrameId id) {
    const perfplug_frame& frame = host_.frame(id);
    const perfplug_detail detail = side_ == new_side ? PERFPLUG_LINES : PERFPLUG_INLINES;
    const uint32_t note = frame.origin == PERFPLUG_RECORDED ? 0 : note_id(frame.reason, false);
    Steps steps;
    for (auto* symbol = &host_.symbol(id, detail); symbol; symbol = symbol->inlined_into) {
        const FrameLabel function{function_label(frame, *symbol),
                                  frame.module ? frame.module->name : "", kind_of(frame),
                                  symbol->inlined_into != nullptr};
        steps.push_back(step(function, note, line_id(*symbol)));
    }
    std::ranges::reverse(steps);
    return intern(steps_ids_, steps, steps_, steps);
}

uint32_t GraphBuilder::as_dropped(uint32_t steps, int reason) {
    const auto [known, is_new] = dropped_steps_.try_emplace({steps, reason});
    if (!is_new) return known->second;
    Steps dropped;
    for (const Step& kept : steps_[steps])
        dropped.push_back(step(graph_.functions[kept.function], note_id(reason, true), 0));
    known->second = intern(steps_ids_, dropped, steps_, dropped);
    return known->second;
}

// Between two builds a function may move to another file, or become inlined. Each process has a
// JIT module of its own.
uint32_t GraphBuilder::function_id(const FrameLabel& function) {
    const bool by_module = !is_diff_ && function.kind != Kind::jit;
    return intern(function_ids_,
                  {function.name, by_module ? function.module : "", function.kind,
                   function.inlined && !is_diff_},
                  graph_.functions, function);
}

uint32_t GraphBuilder::line_id(const perfplug_symbol& symbol) {
    if (!symbol.file || !symbol.line || side_ == base_side) return 0;
    const SourceLine line{std::string(base_name(symbol.file)), symbol.line,
                          std::string(trim(symbol.text ? symbol.text : ""))};
    return intern(line_ids_, {symbol.file, line.line, line.text}, graph_.lines, line);
}

uint32_t GraphBuilder::note_id(int reason, bool dropped) {
    return intern(note_ids_, {reason, dropped}, graph_.notes, {reason_words(reason).why, dropped});
}

uint32_t GraphBuilder::finding_id(const perfplug_stack& stack) {
    const perfplug_verdict verdict = verdict_words(stack.verdict).verdict;
    const auto [known, is_new] =
        findings_by_culprit_.try_emplace({verdict, stack.reason, stack.culprit});
    if (!is_new) return known->second;
    Finding finding{verdict, stack.reason, "", ""};
    if (stack.culprit != PERFPLUG_NO_FRAME && host_.frame(stack.culprit).module) {
        finding.module = base_name(host_.frame(stack.culprit).module->name);
        if (const char* name = host_.symbol(stack.culprit, PERFPLUG_NAMES).name)
            finding.function = name;
    }
    known->second = intern(finding_ids_, {verdict, stack.reason, finding.module, finding.function},
                           graph_.findings, finding);
    return known->second;
}

} // namespace perfplug
