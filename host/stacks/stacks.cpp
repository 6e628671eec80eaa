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

Sharing Stacks::begin(bool keeps_places_apart) {
    bool all_classify = true;
    takes_any_frame_ = !finder_.is_given_names();
    for (Plugin* plugin : plugins_) {
        const perfplug_plugin& hooks = plugin->entry();
        if (hooks.classify || hooks.frame)
            takes_any_frame_ &= bool(hooks.traits & PERFPLUG_CLASSIFIES_PLACES);
        if (hooks.sample || hooks.record) takes_any_frame_ = false; // they may want own_frames()
        if (!(hooks.stack || hooks.sample || hooks.record || hooks.field || hooks.finish)) continue;
        all_classify &= hooks.classify != nullptr;
        wants_culprits_ |= !(hooks.traits & PERFPLUG_IGNORES_CULPRITS);
        if (!hooks.stack) continue;
        if (hooks.classify && model_plugins_ == stack_plugins_) model_plugins_.push_back(plugin);
        stack_plugins_.push_back(plugin);
    }
    if (keeps_places_apart) classes_.keep_places_apart();
    return all_classify ? Sharing::by_classes : Sharing::by_frames;
}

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
    const auto leaf_tag = [&](const Upcoming& upcoming) {
        return FrameFinder::tag_for(upcoming.space, PERFPLUG_USER, PERFPLUG_INTERRUPTED) |
               or_alike(sharing);
    };
    const bool by_class = keys_leaf_by_class(sharing);
    std::array<FrameId, longest_run> leaves;
    std::array<ChainKey, longest_run> keys;
    for (size_t i = 0; by_class && i < run.size(); ++i)
        finder_.prefetch(run[i].sample->user_leaf, leaf_tag(run[i]));
    for (size_t i = 0; by_class && i < run.size(); ++i)
        classes_.prefetch(leaves[i] = finder_.peek(run[i].sample->user_leaf, leaf_tag(run[i])) &
                                      ~FrameFinder::is_foreign);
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
ChainKey Stacks::key_of_chain(const Sample& sample, FrameClasses* classes) {
    const uint32_t count = chain_.count, space = chain_.space;
    const bool spans_spaces = classes == &classes_;
    const auto word_for = [&](FrameId frame) {
        return classes ? classes->of(frame, space) : frame;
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
    *word++ = spans_spaces ? finder_.user_space().files_key() : spaces_of(sample, space);
    const RepairedChain& stated = builder_.repaired();
    *word++ = uint64_t{sample.event->index} << 32 | stated.verdict << 24 | stated.reason << 16 |
              chain_.method << 8 | chain_.at_depth_limit << 1 | int(spans_spaces);

    const XXH128_hash_t hash =
        XXH3_128bits(key_words_.data(), (count + other_words) * sizeof *word);
    return {hash.low64, hash.high64};
}

// A plugin that tells all frames apart costs the hooks before it nothing.
void Stacks::repair(perfplug_stack& stack, const Sample& sample, Sharing sharing) {
    chain_.wants_culprit = wants_culprits_ || sharing == Sharing::by_frames;
    const std::span plugins(stack_plugins_);
    if (sharing == Sharing::by_classes || model_plugins_.empty() || !finder_.remembers())
        return repairs_.add({&stack, plugins}, builder_, may_wait_);
    const ChainKey key = key_of_chain(sample, &model_classes_);
    uint32_t number = models_.find(key);
    if (number == models_.none) {
        RepairQueue::Model& model = models_[number = models_.add(key)];
        model.stack.id = stack.id;
        repairs_.add({.stack = &model.stack, .plugins = model_plugins_, .as = &model}, builder_,
                     may_wait_);
    }
    repairs_.add({&stack, plugins.subspan(model_plugins_.size()), &models_[number]}, builder_,
                 may_wait_);
}

void Stacks::build(const Sample& sample, const perfplug_event& event, uint32_t or_alike,
                   Found& found) {
    ++builds_;
    found.build = builder_.build(sample, event, or_alike) ? 0 : builds_;
}

std::span<const FrameId> Stacks::own_frames(const Sample& sample, Found& found) {
    const perfplug_stack& stack = *found.tally->stack;
    if (found.owns_stack) return frames_of(stack);
    if (found.replaceable_leaf != PERFPLUG_NO_FRAME) {
        own_frames_.assign(stack.frames, stack.frames + stack.count);
        const auto leaf = std::ranges::find(own_frames_, found.replaceable_leaf);
        if (leaf != own_frames_.end()) *leaf = found.leaf;
        return own_frames_;
    }
    if (!found.build || found.build != builds_) build(sample, *found.tally->event, 0, found);
    adopt_frames(frames_, stack, builder_.frames(), own_frames_);
    return own_frames_;
}

uint32_t Stacks::find_by_chain(const Sample& sample, const perfplug_sample& view, Sharing sharing,
                               Found& found) {
    build(sample, *view.event, is_all_in_chain(sample) ? or_alike(sharing) : 0, found);
    if (!sample.registers.empty())
        for (Plugin* plugin : plugins_)
            edit_chain(*plugin, builder_, &perfplug_plugin::unwind, &view);
    const ChainKey key = key_of_chain(sample, sharing == Sharing::by_classes ? &classes_ : nullptr);
    uint32_t number = stacks_.find(key);
    if (number != stacks_.none) return number;

    if (!found.build) build(sample, *view.event, 0, found);
    found.owns_stack = true;
    TalliedStack& added = stacks_[number = stacks_.add(key)];
    added.tally = {sizeof(perfplug_tally), &added.stack, view.thread, view.event, 0, 0};
    tallies_.push_back(&added.tally);
    added.stack.id = workspace_.next_stack_id++;
    repair(added.stack, sample, sharing);
    return number;
}

// The stack's leaf, if the chain that was just built has the stack's other frames.
FrameId Stacks::replaceable_leaf(const perfplug_stack& stack, const Found& found) const {
    if (found.owns_stack) return found.leaf;
    const std::span own = builder_.frames(), recorded = recorded_frames_of(stack);
    const size_t at = std::ranges::find(own, found.leaf) - own.begin();
    const bool are_alike = own.size() == recorded.size() && at < own.size() &&
                           std::ranges::equal(own.first(at), recorded.first(at)) &&
                           std::ranges::equal(own.subspan(at + 1), recorded.subspan(at + 1));
    return are_alike ? recorded[at] : PERFPLUG_NO_FRAME;
}

inline uint32_t Stacks::find_by_parts(const Sample& sample, const perfplug_sample& view,
                                      Sharing sharing, Found& found) {
    uint64_t leaf = sample.user_leaf;
    if (keys_leaf_by_class(sharing)) {
        const uint32_t tag =
            finder_.tag_for(PERFPLUG_USER, PERFPLUG_INTERRUPTED) | or_alike(sharing);
        // A new leaf seldom has a shortcut, and a short chain is as soon found without one.
        constexpr size_t short_chain = 4;
        if (sample.chain.size() <= short_chain && finder_.peek(leaf, tag) == PERFPLUG_NO_FRAME)
            return find_by_chain(sample, view, sharing, found);
        found.leaf = finder_.find(leaf, tag) & ~FrameFinder::is_foreign;
        leaf = classes_.of(found.leaf, view.space);
    }
    const ChainKey key = key_of_parts(sample, view.space, leaf, sharing);
    if (const Shortcut* known = shortcuts_.find(key)) {
        found.replaceable_leaf = known->leaf;
        return known->number;
    }
    const uint32_t number = find_by_chain(sample, view, sharing, found);
    shortcuts_.add(key,
                   {number, or_alike(sharing) ? PERFPLUG_NO_FRAME
                                              : replaceable_leaf(stacks_[number].stack, found)});
    return number;
}

Stacks::Found Stacks::find(const Sample& sample, const perfplug_sample& view, Sharing sharing,
                           bool may_wait) {
    may_wait_ = may_wait && workspace_.workers.any();
    Found found{.owns_stack = sharing == Sharing::by_frames};
    TalliedStack& tallied = stacks_[finder_.remembers() && is_all_in_chain(sample)
                                        ? find_by_parts(sample, view, sharing, found)
                                        : find_by_chain(sample, view, sharing, found)];
    found.tally = &tally(tallied.tally, view.thread);
    return found;
}

perfplug_tally& Stacks::further_tally(const perfplug_tally& first, const perfplug_thread* thread) {
    perfplug_tally*& tally = further_tallies_[thread->id][&first];
    if (!tally) {
        tally = &arena_.make(perfplug_tally{sizeof first, first.stack, thread, first.event, 0, 0});
        tallies_.push_back(tally);
    }
    return *tally;
}

void Stacks::forget_keys() {
    stacks_.forget_keys();
    models_.clear();
    shortcuts_.clear();
    further_tallies_ = decltype(further_tallies_)();
}

void Stacks::forget_all() {
    forget_keys();
    tallies_.clear();
    classes_.forget_all();
    model_classes_.forget_all();
    stacks_.clear();
    arena_.clear();
    workspace_.next_stack_id = 0;
}

void Stacks::forget_empty_tallies() {
    std::erase_if(tallies_, [](const perfplug_tally* tally) { return tally->samples == 0; });
}

} // namespace perfplug
