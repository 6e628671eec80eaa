// SPDX-License-Identifier: MIT
#include "host/stacks/stacks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace perfplug {

Stacks::Stacks(Workspace& workspace, Frames& frames, const Header& header, FrameFinder& finder,
               const std::vector<Plugin*>& plugins)
    : workspace_(workspace),
      frames_(frames),
      finder_(finder),
      plugins_(plugins),
      is_repaired_(header.is_repaired),
      builder_(frames, finder, header.is_repaired) {}

// It needs no frame but the leaf's, and holds for one address space.
inline ChainKey Stacks::key_of_parts(const Sample& sample, uint64_t leaf) const {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15, other_odd = 0xbf58476d1ce4e5b9; // they lose no bit
    const uint64_t kernel =
        context_of(sample.misc) == PERFPLUG_USER ? 0 : finder_.kernel_space().id();
    const uint64_t spaces = (kernel << 32 | finder_.user_space().id()) * odd;
    const uint64_t rest =
        (spaces ^ spaces >> 32) + (leaf ^ sample.event->index << 1 ^ int(sharing_)) * other_odd;
    return {sample.parts_hash[0] + rest * odd, sample.parts_hash[1] ^ rest};
}

inline ChainKey Stacks::guess_key_of_parts(const Sample& sample) const {
    if (!keys_leaf_by_class()) return key_of_parts(sample, sample.user_leaf);
    const uint32_t tag = finder_.tag_for(PERFPLUG_USER, PERFPLUG_INTERRUPTED);
    return key_of_parts(sample, classes_.peek(finder_.peek(sample.user_leaf, tag)));
}

void Stacks::prepare_for(const Sample* upcoming) {
    constexpr size_t words_per_line = 8;
    Upcoming& slot = upcoming_[turn_++ % upcoming_.size()];
    if (slot.sample && !(by_parts_.prefetch_value(slot.key) && own_frames_.empty())) {
        const std::span<const uint64_t> chain = slot.sample->chain;
        for (size_t at = 0; at < chain.size() + words_per_line - 1; at += words_per_line)
            __builtin_prefetch(chain.data() + std::min(at, chain.size()));
    }
    slot.sample = upcoming;
    if (upcoming) by_parts_.prefetch_slot(slot.key = guess_key_of_parts(*upcoming));
}

// It covers all that a `stack` hook can learn of the chain.
ChainKey Stacks::key_of_chain(const Sample& sample) {
    const uint32_t count = chain_.count, space = chain_.space;
    const bool by_classes = sharing_ == Sharing::by_classes;
    const auto word_for = [&](FrameId frame) {
        return by_classes ? classes_.of(frame, space) : frame;
    };
    constexpr size_t other_words = 3;
    if (key_words_.size() < count + other_words) key_words_.resize(count + other_words);
    uint64_t* word = key_words_.data();

    // A repeated frame differs from two of one class: repair may drop either, and own_frames() must
    // find the other.
    FrameId previous = PERFPLUG_NO_FRAME;
    for (const FrameId frame : builder_.frames())
        *word++ =
            word_for(frame) + (std::exchange(previous, frame) == frame ? uint64_t{1} << 63 : 0);
    *word++ = chain_.link == PERFPLUG_NO_FRAME ? UINT64_MAX : word_for(chain_.link);
    const uint64_t kernel =
        context_of(sample.misc) == PERFPLUG_USER ? 0 : finder_.kernel_space().id();
    *word++ = by_classes ? finder_.user_space().files_key() : kernel << 32 | space;
    const RepairedChain& stated = builder_.repaired();
    *word++ = uint64_t{sample.event->index} << 32 | stated.verdict << 24 | stated.reason << 16 |
              chain_.method << 8 | chain_.at_depth_limit << 1 | int(by_classes);

    const XXH128_hash_t hash =
        XXH3_128bits(key_words_.data(), (count + other_words) * sizeof *word);
    return {hash.low64, hash.high64};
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
    judged_->culprit = culprit < frames_.size() ? culprit : PERFPLUG_NO_FRAME;
}

// An unwinder has left its findings in the frames themselves. A repaired file states its verdict,
// and its frames only tell whose fault that was.
void Stacks::judge_by_frames() {
    const RepairedChain* stated =
        chain_.method == PERFPLUG_BY_REPAIR ? &builder_.repaired() : nullptr;
    for (uint32_t i = 0; i < chain_.count; ++i) {
        const perfplug_frame& frame = frames_[chain_.frames[i]];
        if (frame.origin == PERFPLUG_RECORDED) continue;
        const int verdict = frame.origin == PERFPLUG_INFERRED ? PERFPLUG_MENDED : PERFPLUG_MARKED;
        if (!stated || (verdict == stated->verdict && frame.reason == stated->reason))
            judge(verdict, frame.reason, i > 0 ? chain_.frames[i - 1] : PERFPLUG_NO_FRAME);
    }
    if (stated) judge(stated->verdict, stated->reason, PERFPLUG_NO_FRAME);
    judge(PERFPLUG_WHOLE, PERFPLUG_NO_REASON, PERFPLUG_NO_FRAME);
}

Stacks::TalliedStack& Stacks::add(ChainKey key, const perfplug_sample& view) {
    TalliedStack& tallied = stacks_.make(TalliedStack{});
    tallied.key = key;
    index_.add(tallied);
    tallied.tally = {sizeof(perfplug_tally), &tallied.stack, view.thread, view.event, 0, 0};
    tallies_.push_back(&tallied.tally);

    perfplug_stack& stack = tallied.stack;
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
             (chain_.count && frames_[chain_.frames[chain_.count - 1]].origin != PERFPLUG_RECORDED))
        judge_by_frames();
    edit_chain(&perfplug_plugin::stack);
    judged_ = nullptr;

    const bool is_prefix = chain_.count <= stack.recorded_count &&
                           std::equal(chain_.frames, chain_.frames + chain_.count, stack.recorded);
    stack.frames = is_prefix ? stack.recorded : frame_lists_.copy(builder_.frames());
    stack.count = chain_.count;
    stack.method = chain_.method;
    return tallied;
}

std::span<const FrameId> Stacks::own_frames(const perfplug_stack& stack) {
    const std::span frames(stack.frames, stack.count),
        recorded(stack.recorded, stack.recorded_count);
    if (is_latest_new_ || sharing_ == Sharing::by_frames) return frames;
    if (unbuilt_) builder_.build(*std::exchange(unbuilt_, nullptr), *event_);
    if (chain_.count != recorded.size()) return frames;
    own_frames_.resize(frames.size());
    FrameId* own = own_frames_.data();
    size_t next = 0; // the frames that repair kept are in their recorded order
    for (const FrameId frame : frames) {
        size_t at = next;
        if (at < recorded.size() && recorded[at] != frame)
            at = frames_[frame].origin == PERFPLUG_RECORDED
                     ? std::ranges::find(recorded.subspan(at), frame) - recorded.begin()
                     : recorded.size();
        *own++ = at < recorded.size() ? chain_.frames[at] : frame;
        if (at < recorded.size()) next = at + 1;
    }
    return own_frames_;
}

Stacks::TalliedStack& Stacks::find_or_add(const Sample& sample, const perfplug_sample& view) {
    builder_.build(sample, *view.event);
    unbuilt_ = nullptr;
    if (!sample.registers.empty()) edit_chain(&perfplug_plugin::unwind, &view);
    const ChainKey key = key_of_chain(sample);
    TalliedStack* known = index_.find(key);
    is_latest_new_ = !known;
    return known ? *known : add(key, view);
}

perfplug_tally& Stacks::tally(const Sample& sample, const perfplug_sample& view, Sharing sharing) {
    sharing_ = sharing;
    unbuilt_ = &sample;
    event_ = view.event;
    is_latest_new_ = false;
    TalliedStack* tallied = nullptr;
    if (finder_.remembers() && is_all_in_chain(sample)) {
        const uint64_t leaf =
            !keys_leaf_by_class()
                ? sample.user_leaf
                : classes_.of(finder_.find(sample.user_leaf, PERFPLUG_USER, PERFPLUG_INTERRUPTED),
                              view.space);
        const ChainKey key = key_of_parts(sample, leaf);
        tallied = by_parts_.find(key);
        if (!tallied) by_parts_.add(key, *(tallied = &find_or_add(sample, view)));
    } else {
        tallied = &find_or_add(sample, view);
    }
    if (tallied->tally.thread == view.thread) return tallied->tally;

    perfplug_tally*& tally = further_tallies_[{tallied->stack.id, view.thread->id}];
    if (!tally) {
        tally = &stacks_.make(
            perfplug_tally{sizeof(perfplug_tally), &tallied->stack, view.thread, view.event, 0, 0});
        tallies_.push_back(tally);
    }
    return *tally;
}

void Stacks::forget_all() {
    index_ = ChainIndex<TalliedStack>(&workspace_.memory);
    further_tallies_.clear();
    tallies_.clear();
    classes_.forget_all();
    by_parts_.clear();
    stacks_.clear();
    frame_lists_.clear();
    workspace_.next_stack_id = 0;
}

void Stacks::forget_empty_tallies() {
    std::erase_if(tallies_, [](const perfplug_tally* tally) { return tally->samples == 0; });
}

} // namespace perfplug
