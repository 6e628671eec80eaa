// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/graph-builder.h"

#include <linux/perf_event.h>

#include "common/base/text.h"
#include "common/plugin/labels.h"
#include "common/plugin/sampled-events.h"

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

} // namespace

void GraphBuilder::add(std::string name, const perfplug_profile& profile) {
    if (profile.tally_count == 0)
        fail("{}: there are no samples to draw; check the recording and the filters", name);
    side_ = graph_.recordings.empty() ? new_side : base_side;
    graph_.recordings.push_back({std::move(name), assess_stacks(host_, profile)});
    graph_.weighs_samples = std::string_view(profile.weight_name) == "samples";
    const auto sampled = sampled_events(profile);
    if (side_ == new_side)
        for (const perfplug_event* event : sampled)
            graph_.events.push_back({event->name, std::string(weight_unit(profile, *event)),
                                     event->type, event->config});

    for (uint32_t index = 0; index < graph_.events.size(); ++index) {
        const perfplug_event* event =
            side_ == new_side ? sampled[index] : find_in_base(index, sampled);
        for (const perfplug_tally* tally : tallies_of(profile))
            if (tally->event == event) add_tally(*tally, index);
    }
    std::ranges::sort(graph_.calls);
    graph_.calls.erase(std::ranges::unique(graph_.calls).begin(), graph_.calls.end());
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
    return nullptr;
}

void GraphBuilder::add_tally(const perfplug_tally& tally, uint32_t event) {
    const uint32_t thread = thread_id(*tally.thread);
    const auto frames = frames_of(*tally.stack), recorded = recorded_frames_of(*tally.stack);
    const Position leaf = walk(thread_roots_[thread], frames, true);
    const uint32_t recorded_leaf = std::ranges::equal(frames, recorded)
                                       ? leaf.node
                                       : walk(thread_roots_[thread], recorded, false).node;
    const Tally empty{side_, event, thread, leaf.node, recorded_leaf, leaf.line};
    Tally& sum = graph_.tallies[intern(
        tally_ids_, {event, thread, leaf.node, recorded_leaf, leaf.line}, graph_.tallies, empty)];
    sum.samples += tally.samples;
    sum.weight += tally.weight;
}

// In a stack as recorded, a frame need not have called the next, so its line says nothing.
GraphBuilder::Position GraphBuilder::walk(uint32_t root, std::span<const FrameId> frames,
                                          bool keeps_calls) {
    Position at{root, 0};
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        uint32_t& steps = steps_by_frame_[*frame];
        if (steps == none) steps = steps_id(*frame);
        const auto [move, is_new] = moves_.try_emplace({uint64_t{at.node} << 32 | at.line, steps});
        if (is_new) move->second = descend(at, steps_[steps]);
        at = {move->second, keeps_calls ? steps_[steps].back().line : 0};
    }
    return at;
}

uint32_t GraphBuilder::descend(Position from, const Steps& steps) {
    for (const Step& step : steps) {
        const uint32_t node = node_id(from.node, step.function, step.note);
        if (from.line) graph_.calls.push_back({node, from.line});
        from = {node, step.line};
    }
    return from.node;
}

uint32_t GraphBuilder::node_id(uint32_t parent, uint32_t function, uint32_t note) {
    return intern(node_ids_, {parent, function, note}, graph_.nodes, {parent, function, note});
}

// A diff has no boxes for threads, since the two programs may have different names.
uint32_t GraphBuilder::thread_id(const perfplug_thread& thread) {
    uint32_t& id = threads_[thread.id];
    if (id == none) {
        id = graph_.threads.size();
        const std::string comm = *thread.comm ? thread.comm : "[unknown]";
        graph_.threads.push_back({comm, thread.tid});
        thread_roots_.push_back(is_diff_ ? 0 : node_id(0, function_id({comm, ""}), 0));
    }
    return id;
}

uint32_t GraphBuilder::steps_id(FrameId id) {
    const perfplug_frame& frame = host_.frame(id);
    const perfplug_detail detail = side_ == new_side ? PERFPLUG_LINES : PERFPLUG_INLINES;
    Steps steps;
    for (auto* symbol = &host_.symbol(id, detail); symbol; symbol = symbol->inlined_into) {
        const Function function{function_label(frame, *symbol),
                                frame.module ? frame.module->name : "", kind_of(frame),
                                symbol->inlined_into != nullptr};
        steps.push_back({function_id(function), note_id(frame), line_id(*symbol)});
    }
    std::ranges::reverse(steps);
    return intern(steps_ids_, steps, steps_, steps);
}

// Between two builds a function may move to another file, or become inlined. Each process has a
// JIT module of its own.
uint32_t GraphBuilder::function_id(const Function& function) {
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

uint32_t GraphBuilder::note_id(const perfplug_frame& frame) {
    if (frame.origin == PERFPLUG_RECORDED) return 0;
    const std::string note(reason_words(frame.reason).why);
    return intern(note_ids_, note, graph_.notes, note);
}

} // namespace perfplug
