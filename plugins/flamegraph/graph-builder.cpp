// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/graph-builder.h"

#include <linux/perf_event.h>

#include "common/base/text.h"
#include "common/plugin/job.h"
#include "common/plugin/recording.h"
#include "common/profile/labels.h"

namespace perfplug {
namespace {

FrameKind kind_of(const perfplug_frame& frame) {
    if (frame.reason == PERFPLUG_UNSAMPLED) return FrameKind::unsampled;
    if (frame.origin == PERFPLUG_MISSING) return FrameKind::missing;
    if (frame.origin == PERFPLUG_TRUNCATED) return FrameKind::truncated;
    if (!frame.module)
        return frame.context == PERFPLUG_KERNEL ? FrameKind::kernel : FrameKind::unknown;
    switch (frame.module->kind) {
    case PERFPLUG_MODULE_KERNEL:
    case PERFPLUG_MODULE_KERNEL_MODULE: return FrameKind::kernel;
    case PERFPLUG_MODULE_BPF: return FrameKind::bpf;
    case PERFPLUG_MODULE_JIT: return FrameKind::jit;
    case PERFPLUG_MODULE_WAIT: return FrameKind::waker; // activity_id() has seen to the others
    default: return FrameKind::user;
    }
}

std::pair<ThreadState, FrameKind> looks_of(perfplug_state wait) {
    switch (wait) {
    case PERFPLUG_RUNNABLE: return {ThreadState::runnable, FrameKind::runnable};
    case PERFPLUG_ON_DISK:
    case PERFPLUG_ON_PAGE_FAULT: return {ThreadState::disk, FrameKind::disk};
    default: return {ThreadState::asleep, FrameKind::asleep};
    }
}

// What the view has added at the leaf: a waker's frames, if any, and last the kind of wait.
std::span<const FrameId> waits_among(const Host& host, std::span<const FrameId> frames) {
    while (!frames.empty() && !is_wait_frame(host.frame(frames.back())))
        frames = frames.first(frames.size() - 1);
    return frames;
}

// By name, or else by what is counted: one perf's "cycles" is another's "cycles:P". The numbers of
// tracepoints change from boot to boot.
const perfplug_event* counterpart(const GraphEvent& event,
                                  std::span<const perfplug_event* const> others) {
    for (const perfplug_event* other : others)
        if (other->name == event.name) return other;
    for (const perfplug_event* other : others)
        if (other->type == event.type && other->config == event.config &&
            event.type != PERF_TYPE_TRACEPOINT)
            return other;
    return nullptr;
}

} // namespace

void GraphBuilder::add(const perfplug_profile& profile, SampleLog log) {
    Job preparation(host_, [&] {
        // The two recordings might not agree on what is a pool.
        if (!is_diff_) groups_ = ThreadGroups(tallies_of(profile));
        tree_.reserve(host_, profile.tally_count);
    });
    side_ = graph_.is_diff() ? base_side : new_side;
    graph_.weighs_samples = std::string_view(profile.weight_name) == "samples";
    const auto sampled = sampled_events(profile);
    if (side_ == new_side)
        for (const perfplug_event* event : sampled)
            graph_.events.push_back({event->name, std::string(weight_unit(profile, *event)),
                                     event->type, event->config});

    view_ = {host_,
             host_.flag("native") ? LanguageView(host_) : LanguageView(host_, tallies_of(profile))};
    wait_reader_.reset();
    graph_.folds_runtime |= view_.language().folds();
    preparation.wait();
    graph_.tallies.reserve(graph_.tallies.size() + profile.tally_count);
    for (uint32_t index = 0; index < graph_.events.size(); ++index)
        add_event(profile, side_ == new_side ? sampled[index] : find_in_base(index, sampled), index,
                  log);
    logs_.push_back(std::move(log));
}

void GraphBuilder::add_moments() {
    for (SampleLog& log : std::exchange(logs_, {})) log.move_into(graph_);
    cut_spans_at_slices(graph_);
}

const perfplug_event* GraphBuilder::find_in_base(
    uint32_t index, std::span<const perfplug_event* const> sampled) const {
    const GraphEvent& event = graph_.events[index];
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
                             uint32_t index, SampleLog& log) {
    for (const perfplug_tally* tally : tallies_of(profile)) {
        if (tally->event != event) continue;
        const perfplug_stack& stack = *tally->stack;
        const uint32_t thread = thread_id(*tally->thread), finding = finding_id(stack);
        const std::span<const FrameId> shown = view_.frames_of(*tally);
        const auto waits =
            tally->state > PERFPLUG_RUNNING ? waits_among(host_, shown) : shown.first(0);
        const uint32_t activity = tally->state ? activity_id(*tally, waits) : 0;
        const uint32_t repaired = add_repaired_path(shown, thread);
        const uint32_t recorded =
            std::ranges::equal(shown.subspan(waits.size()), recorded_frames(stack, waits))
                ? repaired
                : add_recorded_path(stack, waits, thread);
        log.number(tally, graph_.tallies.size());
        graph_.tallies.push_back({side_, index, thread, repaired, recorded, 0, finding, activity,
                                  tally->samples, tally->weight});
    }
}

uint32_t GraphBuilder::activity_id(const perfplug_tally& tally, std::span<const FrameId> waits) {
    Activity activity{ThreadState::running};
    if (!waits.empty()) {
        const Wait wait = view_.wait_of(tally);
        const auto [state, kind] = looks_of(wait.kind);
        uint32_t& levels = levels_by_frame_[waits.back()];
        if (levels == none)
            levels = tree_.levels_id(
                {{function_id({host_.symbol(waits.back(), PERFPLUG_NAMES).name, "", kind})}});
        activity = {wait.is_idle ? ThreadState::idle : state, 0, tree_.levels(levels)[0].function};
        activity.blocker = blocker_id(tally);
    }
    return intern(activity_ids_, {activity.state, activity.blocker, activity.wait},
                  graph_.activities, activity);
}

// A thread that waits for a CPU stands where it was preempted, or where it slept.
uint32_t GraphBuilder::blocker_id(perfplug_tally tally) {
    tally.state = std::max<uint64_t>(tally.state, PERFPLUG_ASLEEP);
    const StackPlace place = view_.wait_of(tally).blocked;
    const std::span frames = frames_of(*tally.stack);
    if (place.index >= frames.size()) return 0;
    const std::span levels = tree_.levels(levels_id(frames[place.index]));
    size_t depth = place.function ? 0 : levels.size();
    for (auto* at = place.function; at && at->inlined_into; at = at->inlined_into) ++depth;
    return levels[std::min(depth, levels.size() - 1)].function;
}

// Like the repaired stack, that of a wait lacks the scheduler's frames.
std::span<const FrameId> GraphBuilder::recorded_frames(const perfplug_stack& stack,
                                                       std::span<const FrameId> waits) {
    if (waits.empty()) return recorded_frames_of(stack);
    if (!wait_reader_) wait_reader_.emplace(host_);
    return wait_reader_->without_scheduler(recorded_frames_of(stack));
}

uint32_t GraphBuilder::add_repaired_path(std::span<const FrameId> frames, uint32_t thread) {
    path_.resize(frames.size() + 1);
    std::ranges::transform(frames, path_.rbegin(), [&](FrameId id) { return levels_id(id); });
    path_.front() = thread_levels_[thread];
    return tree_.add(path_);
}

// The frames that repair keeps stay in their order, but may change their role and so their id.
uint32_t GraphBuilder::add_recorded_path(const perfplug_stack& stack,
                                         std::span<const FrameId> waits, uint32_t thread) {
    const std::span recorded = recorded_frames(stack, waits);
    const size_t in_scheduler =
        std::min(recorded_frames_of(stack).size() - recorded.size(), frames_of(stack).size());
    auto next = recorded.begin();
    path_.resize(waits.size() + recorded.size() + 1);
    auto out = std::ranges::transform(waits, path_.rbegin(), [&](FrameId id) {
                   return levels_id(id);
               }).out;
    const auto drop_until = [&](auto end) {
        for (; next != end; ++next) *out++ = as_dropped(levels_id(*next), stack.reason);
    };
    for (const FrameId id : frames_of(stack).subspan(in_scheduler)) {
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
        *out++ = levels_id(*next++);
    }
    drop_until(recorded.end());
    *out = thread_levels_[thread];
    return tree_.add(path_);
}

// A diff has no boxes for threads, since the two programs may have different names.
uint32_t GraphBuilder::thread_id(const perfplug_thread& thread) {
    uint32_t& id = threads_[thread.id];
    if (id == none) {
        id = graph_.threads.size();
        graph_.threads.push_back(groups_.listed(thread));
        thread_levels_.push_back(tree_.levels_id(
            is_diff_ ? Levels() : Levels{{function_id({groups_.group_of(thread), ""})}}));
    }
    return id;
}

uint32_t GraphBuilder::look_up_levels(FrameId id) {
    const perfplug_frame& frame = host_.frame(id);
    const perfplug_detail detail = side_ == new_side ? PERFPLUG_LINES : PERFPLUG_INLINES;
    const uint32_t note = frame.origin == PERFPLUG_RECORDED ? 0 : note_id(frame.reason, false);
    Levels levels;
    for (auto* symbol = &host_.symbol(id, detail); symbol; symbol = symbol->inlined_into) {
        const auto [name, home, is_in_language] =
            identify(frame, symbol->inlined_into ? *symbol : host_.symbol(id, PERFPLUG_NAMES));
        const FrameLabel function{is_diff_ ? without_line(stable_name(name)) : name, home,
                                  is_in_language ? FrameKind::language : kind_of(frame),
                                  symbol->inlined_into && !is_in_language};
        levels.push_back({function_id(function), note, line_id(*symbol)});
    }
    std::ranges::reverse(levels);
    return tree_.levels_id(levels);
}

uint32_t GraphBuilder::as_dropped(uint32_t levels, int reason) {
    const auto [known, is_new] = dropped_levels_.try_emplace({levels, reason});
    if (!is_new) return known->second;
    Levels dropped;
    for (const Level& kept : tree_.levels(levels))
        dropped.push_back({kept.function, note_id(reason, true)});
    known->second = tree_.levels_id(dropped);
    return known->second;
}

// Between two builds a function may move to another file, or become inlined. Each process has a
// JIT module of its own.
uint32_t GraphBuilder::function_id(const FrameLabel& function) {
    const bool by_module = !is_diff_ && function.kind != FrameKind::jit;
    return intern(function_ids_,
                  {function.name, by_module ? function.module : "", function.kind,
                   function.inlined && !is_diff_},
                  graph_.functions, function);
}

uint32_t GraphBuilder::line_id(const perfplug_symbol& symbol) {
    if (!symbol.file || !symbol.line || side_ == base_side) return 0;
    const ShownLine line{std::string(base_name(symbol.file)), symbol.line,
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
    RepairFinding finding{verdict, stack.reason, "", ""};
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
