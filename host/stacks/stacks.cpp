// SPDX-License-Identifier: MIT
#include "host/stacks/stacks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/plugin/host.h"

namespace perfplug {
namespace {

void prefetch_frames(const Sample& sample) {
    constexpr size_t top_of_stack = 4 * cache_line;
    prefetch_lines(sample.chain.data(), sample.chain.size_bytes());
    prefetch_lines(sample.registers.data(), sample.registers.size_bytes());
    prefetch_lines(sample.user_stack.data(), std::min(sample.user_stack.size(), top_of_stack));
}

} // namespace

Stacks::Stacks(Workspace& workspace, Frames& frames, const Header& header, FrameFinder& finder,
               const std::vector<Plugin*>& plugins)
    : workspace_(workspace),
      frames_(frames),
      finder_(finder),
      plugins_(plugins),
      is_repaired_(header.is_repaired),
      builder_(frames, finder, header.is_repaired) {}

inline uint64_t Stacks::spaces_of(const Sample& sample, uint32_t user_space) const {
    const uint64_t kernel =
        context_of(sample.misc) == PERFPLUG_USER ? 0 : finder_.kernel_space().id();
    return kernel << 32 | user_space;
}

// It needs no frame but the leaf's, and holds for one address space.
inline ChainKey Stacks::key_of_parts(const Sample& sample, uint32_t space, uint64_t leaf,
                                     Sharing sharing) const {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15, other_odd = 0xbf58476d1ce4e5b9; // they lose no bit
    const uint64_t spaces = spaces_of(sample, space) * odd;
    const uint64_t rest = (spaces ^ spaces >> 32) + leaf * other_odd;
    // Only one half takes the event, so that no other leaf can make up for it.
    const uint64_t event = uint64_t{sample.event->index} << 1 | int(sharing);
    return {sample.parts_hash[0] + rest * odd, (sample.parts_hash[1] ^ rest) + event * odd};
}

// Each loop prefetches what the next one reads.
void Stacks::find_known(std::span<Upcoming> run, Sharing sharing, bool wants_frames) const {
    const auto leaf_tag = [](const Upcoming& upcoming) {
        return FrameFinder::tag_for(upcoming.space, PERFPLUG_USER, PERFPLUG_INTERRUPTED);
    };
    const bool by_class = keys_leaf_by_class(sharing);
    std::array<FrameId, longest_run> leaves;
    std::array<ChainKey, longest_run> keys;
    for (size_t i = 0; by_class && i < run.size(); ++i)
        finder_.prefetch(run[i].sample->user_leaf, leaf_tag(run[i]));
    for (size_t i = 0; by_class && i < run.size(); ++i)
        classes_.prefetch(leaves[i] = finder_.peek(run[i].sample->user_leaf, leaf_tag(run[i])));
    for (size_t i = 0; i < run.size(); ++i) {
        const uint64_t leaf = by_class ? classes_.peek(leaves[i]) : run[i].sample->user_leaf;
        shortcuts_.prefetch(keys[i] = key_of_parts(*run[i].sample, run[i].space, leaf, sharing));
    }
    for (size_t i = 0; i < run.size(); ++i) {
        const Shortcut* known =
            is_all_in_chain(*run[i].sample) ? shortcuts_.find(keys[i]) : nullptr;
        run[i].first_tally = known ? &stacks_[known->number].tally : nullptr;
        if (known)
            prefetch_lines(run[i].first_tally, sizeof(TalliedStack));
        else
            prefetch_frames(*run[i].sample);
    }
    for (size_t i = 0; wants_frames && i < run.size(); ++i)
        if (const perfplug_tally* tally = run[i].first_tally)
            prefetch_lines(tally->stack->frames, tally->stack->count * sizeof(FrameId));
}

// It covers all that a `stack` hook can learn of the chain.
ChainKey Stacks::key_of_chain(const Sample& sample, Sharing sharing) {
    const uint32_t count = chain_.count, space = chain_.space;
    const bool by_classes = sharing == Sharing::by_classes;
    const auto word_for = [&](FrameId frame) {
        return by_classes ? classes_.of(frame, space) : frame;
    };
    constexpr size_t other_words = 4;
    if (key_words_.size() < count + other_words) key_words_.resize(count + other_words);
    uint64_t* word = key_words_.data();

    // A repeated frame differs from two of one class: repair may drop either, and own_frames() must
    // find the other.
    FrameId previous = PERFPLUG_NO_FRAME;
    for (const FrameId frame : builder_.frames())
        *word++ =
            word_for(frame) + (std::exchange(previous, frame) == frame ? uint64_t{1} << 63 : 0);
    *word++ = chain_.link == PERFPLUG_NO_FRAME ? UINT64_MAX : word_for(chain_.link);
    *word++ = chain_.joined_at;
    *word++ = by_classes ? finder_.user_space().files_key() : spaces_of(sample, space);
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

void Stacks::repair(TalliedStack& added, const perfplug_sample& view) {
    added.tally = {sizeof(perfplug_tally), &added.stack, view.thread, view.event, 0, 0};
    tallies_.push_back(&added.tally);

    perfplug_stack& stack = added.stack;
    stack.size = sizeof stack;
    stack.id = workspace_.next_stack_id++;
    stack.recorded = arena_.copy(builder_.frames());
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
    stack.frames = is_prefix ? stack.recorded : arena_.copy(builder_.frames());
    stack.count = chain_.count;
    stack.method = chain_.method;
}

std::span<const FrameId> Stacks::own_frames(const perfplug_stack& stack) {
    const std::span frames(stack.frames, stack.count),
        recorded(stack.recorded, stack.recorded_count);
    if (latest_.owns_stack) return frames;
    if (latest_.replaceable_leaf != PERFPLUG_NO_FRAME) {
        own_frames_.assign(frames.begin(), frames.end());
        const auto leaf = std::ranges::find(own_frames_, latest_.replaceable_leaf);
        if (leaf != own_frames_.end()) *leaf = latest_.leaf;
        return own_frames_;
    }
    if (latest_.unbuilt) builder_.build(*std::exchange(latest_.unbuilt, nullptr), *latest_.event);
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

uint32_t Stacks::find_by_chain(const Sample& sample, const perfplug_sample& view, Sharing sharing) {
    builder_.build(sample, *view.event);
    latest_.unbuilt = nullptr;
    if (!sample.registers.empty()) edit_chain(&perfplug_plugin::unwind, &view);
    const ChainKey key = key_of_chain(sample, sharing);
    uint32_t number = stacks_.find(key);
    if (number == stacks_.none) {
        latest_.owns_stack = true;
        repair(stacks_[number = stacks_.add(key)], view);
    }
    return number;
}

// The stack's leaf, if the chain that was just built has the stack's other frames.
FrameId Stacks::replaceable_leaf(const perfplug_stack& stack) const {
    if (latest_.owns_stack) return latest_.leaf;
    const std::span own = builder_.frames(), recorded = recorded_frames_of(stack);
    const size_t at = std::ranges::find(own, latest_.leaf) - own.begin();
    const bool are_alike = own.size() == recorded.size() && at < own.size() &&
                           std::ranges::equal(own.first(at), recorded.first(at)) &&
                           std::ranges::equal(own.subspan(at + 1), recorded.subspan(at + 1));
    return are_alike ? recorded[at] : PERFPLUG_NO_FRAME;
}

inline uint32_t Stacks::find_by_parts(const Sample& sample, const perfplug_sample& view,
                                      Sharing sharing) {
    uint64_t leaf = sample.user_leaf;
    if (keys_leaf_by_class(sharing)) {
        latest_.leaf = finder_.find(leaf, PERFPLUG_USER, PERFPLUG_INTERRUPTED);
        leaf = classes_.of(latest_.leaf, view.space);
    }
    const ChainKey key = key_of_parts(sample, view.space, leaf, sharing);
    if (const Shortcut* known = shortcuts_.find(key)) {
        latest_.replaceable_leaf = known->leaf;
        return known->number;
    }
    const uint32_t number = find_by_chain(sample, view, sharing);
    shortcuts_.add(key, {number, replaceable_leaf(stacks_[number].stack)});
    return number;
}

perfplug_tally& Stacks::tally(const Sample& sample, const perfplug_sample& view, Sharing sharing) {
    latest_ = {
        .unbuilt = &sample, .event = view.event, .owns_stack = sharing == Sharing::by_frames};
    TalliedStack& tallied = stacks_[finder_.remembers() && is_all_in_chain(sample)
                                        ? find_by_parts(sample, view, sharing)
                                        : find_by_chain(sample, view, sharing)];
    return tally(tallied.tally, view.thread);
}

perfplug_tally& Stacks::further_tally(const perfplug_tally& first, const perfplug_thread* thread) {
    perfplug_tally*& tally = further_tallies_[{first.stack->id, thread->id}];
    if (!tally) {
        tally = &arena_.make(perfplug_tally{sizeof first, first.stack, thread, first.event, 0, 0});
        tallies_.push_back(tally);
    }
    return *tally;
}

void Stacks::forget_keys() {
    stacks_.forget_keys();
    shortcuts_.clear();
    further_tallies_.clear();
}

void Stacks::forget_all() {
    forget_keys();
    tallies_.clear();
    classes_.forget_all();
    stacks_.clear();
    arena_.clear();
    workspace_.next_stack_id = 0;
}

void Stacks::forget_empty_tallies() {
    std::erase_if(tallies_, [](const perfplug_tally* tally) { return tally->samples == 0; });
}

} // namespace perfplug
