// SPDX-License-Identifier: MIT
#include "host/stacks/stacks.h"

#include <xxhash.h>

namespace perfplug {

Stacks::Stacks(Workspace& workspace, const Header& header, FrameFinder& finder,
               const std::vector<Plugin*>& plugins)
    : workspace_(workspace),
      finder_(finder),
      plugins_(plugins),
      builder_(workspace.frames, finder, header.is_repaired) {}

ChainKey Stacks::built_key(const Sample& sample) const {
    // The words of a repaired chain hold a verdict too, which its frames don't show.
    const uint64_t words = chain_.method == PERFPLUG_BY_REPAIR ? sample.chain_hash[0] : 0;
    const XXH128_hash_t hash = XXH3_128bits_withSeed(chain_.frames, chain_.count * sizeof(FrameId),
                                                     circumstances(sample) ^ words);
    return {hash.low64,
            hash.high64 ^ (uint64_t{chain_.link} << 32 | sample.event->index << 8 | chain_.method)};
}

template <class Hook, class... Args>
void Stacks::edit_chain(Hook hook, Args... args) {
    for (Plugin* plugin : plugins_) {
        if (!(plugin->entry().*hook)) continue;
        plugin->run(hook, args..., &chain_);
        if (!builder_.is_valid())
            fail(
                "the plugin {} ({}) left a chain that is too long or holds a frame that doesn't "
                "exist",
                plugin->name(), plugin->path());
    }
}

void Stacks::judge(int verdict, int reason, FrameId culprit) {
    if (!judged_ || verdict < PERFPLUG_WHOLE || verdict > PERFPLUG_MARKED) return;
    if (has_verdict_ && verdict <= judged_->verdict) return;
    has_verdict_ = true;
    judged_->verdict = verdict;
    judged_->reason = reason;
    judged_->culprit = culprit < workspace_.frames.size() ? culprit : PERFPLUG_NO_FRAME;
}

// An unwinder has left its findings in the frames themselves. A repaired file states its verdict,
// and its frames only tell whose fault that was.
void Stacks::judge_by_frames() {
    const RepairedChain* stated =
        chain_.method == PERFPLUG_BY_REPAIR ? &builder_.repaired() : nullptr;
    for (uint32_t i = 0; i < chain_.count; ++i) {
        const perfplug_frame& frame = workspace_.frames[chain_.frames[i]];
        if (frame.origin == PERFPLUG_RECORDED) continue;
        const int verdict = frame.origin == PERFPLUG_INFERRED ? PERFPLUG_MENDED : PERFPLUG_MARKED;
        if (!stated || (verdict == stated->verdict && frame.reason == stated->reason))
            judge(verdict, frame.reason, i > 0 ? chain_.frames[i - 1] : PERFPLUG_NO_FRAME);
    }
    if (stated) judge(stated->verdict, stated->reason, PERFPLUG_NO_FRAME);
    judge(PERFPLUG_WHOLE, PERFPLUG_NO_REASON, PERFPLUG_NO_FRAME);
}

Stacks::Entry& Stacks::add(ChainKey key, const perfplug_sample& shown) {
    Entry& entry = entries_.make(Entry{});
    entry.key = key;
    index_.add(entry);
    entry.tally = {sizeof(perfplug_tally), &entry.stack, shown.thread, shown.event, 0, 0};
    tallies_.push_back(&entry.tally);

    perfplug_stack& stack = entry.stack;
    stack.size = sizeof stack;
    stack.id = workspace_.next_stack_id++;
    stack.recorded = frame_lists_.copy(builder_.frames());
    stack.recorded_count = chain_.count;
    stack.culprit = PERFPLUG_NO_FRAME;
    stack.verdict = PERFPLUG_UNCHECKED;

    judged_ = &stack;
    has_verdict_ = false;
    if (chain_.method == PERFPLUG_NOT_WALKED)
        judge(PERFPLUG_UNCHECKED, PERFPLUG_NO_CHAIN, PERFPLUG_NO_FRAME);
    else if (chain_.method != PERFPLUG_BY_FRAME_POINTER ||
             (chain_.count &&
              workspace_.frames[chain_.frames[chain_.count - 1]].origin != PERFPLUG_RECORDED))
        judge_by_frames();
    edit_chain(&perfplug_plugin::stack);
    judged_ = nullptr;

    const bool is_prefix = chain_.count <= stack.recorded_count &&
                           std::equal(chain_.frames, chain_.frames + chain_.count, stack.recorded);
    stack.frames = is_prefix ? stack.recorded : frame_lists_.copy(builder_.frames());
    stack.count = chain_.count;
    stack.method = chain_.method;
    return entry;
}

perfplug_tally& Stacks::tally(const Sample& sample, const perfplug_sample& shown) {
    // The common case needs no frames: the recorded addresses are enough to find the stack.
    const bool is_plain =
        finder_.remembers() && sample.registers.empty() && is_all_in_chain(sample);
    if (!is_plain) builder_.build(sample, *shown.event);
    if (!sample.registers.empty()) edit_chain(&perfplug_plugin::unwind, &shown);

    const ChainKey key = is_plain ? raw_key(sample) : built_key(sample);
    Entry* entry = index_.find(key);
    if (!entry) {
        if (is_plain) builder_.build(sample, *shown.event);
        entry = &add(key, shown);
    }
    if (entry->tally.thread == shown.thread) return entry->tally;

    perfplug_tally*& tally = further_tallies_[{entry->stack.id, shown.thread->id}];
    if (!tally) {
        tally = &entries_.make(
            perfplug_tally{sizeof(perfplug_tally), &entry->stack, shown.thread, shown.event, 0, 0});
        tallies_.push_back(tally);
    }
    return *tally;
}

void Stacks::forget_all() {
    index_ = ChainIndex<Entry>(&workspace_.memory);
    further_tallies_.clear();
    tallies_.clear();
    entries_.clear();
    frame_lists_.clear();
    workspace_.next_stack_id = 0;
}

void Stacks::forget_empty_tallies() {
    std::erase_if(tallies_, [](const perfplug_tally* tally) { return tally->samples == 0; });
}

} // namespace perfplug
