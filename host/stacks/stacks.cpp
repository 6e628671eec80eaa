// SPDX-License-Identifier: MIT
#include "host/stacks/stacks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/plugin/host.h"

namespace perfplug {
namespace {

// The stack's leaf, if the sample has the stack's other frames.
FrameId replaceable_leaf(const perfplug_stack& stack, const Stacks::Found& found) {
    if (found.owns_stack) return found.leaf;
    const std::span own = found.recorded, recorded = recorded_frames_of(stack);
    const size_t at = std::ranges::find(own, found.leaf) - own.begin();
    const bool are_alike = own.size() == recorded.size() && at < own.size() &&
                           std::ranges::equal(own.first(at), recorded.first(at)) &&
                           std::ranges::equal(own.subspan(at + 1), recorded.subspan(at + 1));
    return are_alike ? recorded[at] : PERFPLUG_NO_FRAME;
}

} // namespace

Stacks::Stacks(Workspace& workspace, Frames& frames, const Header& header, FrameFinder& finder,
               const std::vector<Plugin*>& plugins)
    : workspace_(workspace),
      frames_(frames),
      finder_(finder),
      plugins_(plugins),
      is_repaired_(header.is_repaired) {
    while (searches_.size() < longest_run) searches_.emplace_back(frames, finder, is_repaired_);
}

Sharing Stacks::begin(bool keeps_places_apart) {
    bool all_classify = true;
    takes_any_frame_ = !finder_.is_given_names();
    for (Plugin* plugin : plugins_) {
        const perfplug_plugin& hooks = plugin->entry();
        if (hooks.classify || hooks.frame)
            takes_any_frame_ &= bool(hooks.traits & PERFPLUG_CLASSIFIES_PLACES);
        shows_samples_ |= hooks.sample || hooks.record;
        if (!(hooks.stack || hooks.sample || hooks.record || hooks.field || hooks.finish)) continue;
        all_classify &= hooks.classify != nullptr;
        wants_culprits_ |= !(hooks.traits & PERFPLUG_IGNORES_CULPRITS);
        if (!hooks.stack) continue;
        if (hooks.classify && model_plugins_ == stack_plugins_) model_plugins_.push_back(plugin);
        stack_plugins_.push_back(plugin);
    }
    if (shows_samples_) takes_any_frame_ = false; // they may want own_frames()
    if (keeps_places_apart) classes_.keep_places_apart();
    return all_classify ? Sharing::by_classes : Sharing::by_frames;
}

inline uint64_t Stacks::spaces_of(const Sample& sample, uint32_t user_space) const {
    const uint64_t kernel =
        context_of(sample.misc) == PERFPLUG_USER ? 0 : finder_.kernel_space().id();
    return kernel << 32 | user_space;
}

// It needs no frame but the leaf's, and holds for one address space.
inline ChainKey Stacks::key_of_parts(const Query& query, uint64_t leaf, Sharing sharing) const {
    const Sample& sample = *query.sample;
    constexpr uint64_t odd = 0x9e3779b97f4a7c15, other_odd = 0xbf58476d1ce4e5b9; // they lose no bit
    const uint64_t spaces = spaces_of(sample, query.task->space->id()) * odd;
    const uint64_t rest = (spaces ^ spaces >> 32) + leaf * other_odd;
    // Only one half takes the event, so that no other leaf can make up for it.
    const uint64_t event = uint64_t{sample.event->index} << 1 | int(sharing);
    return {sample.parts_hash[0] + rest * odd, (sample.parts_hash[1] ^ rest) + event * odd};
}

// It covers all that a `stack` hook can learn of the chain.
ChainKey Stacks::key_of_chain(const Sample& sample, const ChainBuilder& built,
                              FrameClasses* classes) {
    const perfplug_chain& chain = built.chain();
    const uint32_t count = chain.count, space = chain.space;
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
    for (const FrameId frame : built.frames())
        *word++ =
            word_for(frame) + (std::exchange(previous, frame) == frame ? uint64_t{1} << 63 : 0);
    *word++ = chain.link == PERFPLUG_NO_FRAME ? UINT64_MAX : word_for(chain.link);
    *word++ = chain.joined_at;
    *word++ = spans_spaces ? finder_.user_space().files_key() : spaces_of(sample, space);
    const RepairedChain& stated = built.repaired();
    *word++ = uint64_t{sample.event->index} << 32 | stated.verdict << 24 | stated.reason << 16 |
              chain.method << 8 | chain.at_depth_limit << 1 | int(spans_spaces);

    const XXH128_hash_t hash =
        XXH3_128bits(key_words_.data(), (count + other_words) * sizeof *word);
    return {hash.low64, hash.high64};
}

// A plugin that tells all frames apart costs the hooks before it nothing.
void Stacks::repair(perfplug_stack& stack, const Sample& sample, ChainBuilder& built,
                    Sharing sharing, bool may_wait) {
    built.chain().wants_culprit = wants_culprits_ || sharing == Sharing::by_frames;
    const std::span plugins(stack_plugins_);
    if (sharing == Sharing::by_classes || model_plugins_.empty() || !finder_.remembers())
        return repairs_.add({&stack, plugins}, built, may_wait);
    const ChainKey key = key_of_chain(sample, built, &model_classes_);
    uint32_t number = models_.find(key);
    if (number == models_.none) {
        RepairQueue::Model& model = models_[number = models_.add(key)];
        model.stack.id = stack.id;
        repairs_.add({.stack = &model.stack, .plugins = model_plugins_, .as = &model}, built,
                     may_wait);
    }
    repairs_.add({&stack, plugins.subspan(model_plugins_.size()), &models_[number]}, built,
                 may_wait);
}

void Stacks::build(Query& query, ChainBuilder& builder, uint32_t or_alike) {
    enter(query);
    const bool has_foreign_frames = builder.build(*query.sample, *query.event, or_alike);
    if (query.view)
        for (Plugin* plugin : plugins_)
            edit_chain(*plugin, builder, &perfplug_plugin::unwind, query.view);
    if (!has_foreign_frames) query.found.recorded = builder.frames();
}

void Stacks::build_own_frames(Query& query) {
    const Found& found = query.found;
    if (!found.owns_stack && found.replaceable_leaf == PERFPLUG_NO_FRAME && !found.recorded.data())
        build(query, own_builder_, 0);
}

std::span<const FrameId> Stacks::own_frames(const Found& found) {
    gives_own_frames_ = true;
    const perfplug_stack& stack = *found.tally->stack;
    if (found.owns_stack) return frames_of(stack);
    if (found.replaceable_leaf == PERFPLUG_NO_FRAME) {
        adopt_frames(frames_, stack, found.recorded, own_frames_);
    } else {
        own_frames_.assign(stack.frames, stack.frames + stack.count);
        const auto leaf = std::ranges::find(own_frames_, found.replaceable_leaf);
        if (leaf != own_frames_.end()) *leaf = found.leaf;
    }
    return own_frames_;
}

void Stacks::prefetch(std::span<const Query> run, Sharing sharing) const {
    std::array<ChainKey, longest_run> keys;
    for (size_t i = 0; i < run.size(); ++i) {
        uint64_t leaf = run[i].sample->user_leaf;
        if (keys_leaf_by_class(sharing))
            leaf = classes_.peek(finder_.peek(leaf, leaf_tag(run[i], sharing)) &
                                 ~FrameFinder::is_foreign);
        shortcuts_.prefetch(keys[i] = key_of_parts(run[i], leaf, sharing));
    }
    for (const ChainKey key : std::span(keys).first(run.size()))
        if (const Shortcut* known = shortcuts_.find(key))
            prefetch_lines(&stacks_[known->number], sizeof(perfplug_tally));
}

// Here and below, each loop prefetches what the next one reads.
void Stacks::find_leaves(std::span<Query> run, Sharing sharing) {
    for (const Query& query : run)
        finder_.prefetch(query.sample->user_leaf, leaf_tag(query, sharing));
    for (Search* search = searches_.data(); Query & query : run) {
        const Sample& sample = *query.sample;
        bool& may_have_shortcut = search++->may_have_shortcut;
        if (!may_have_shortcut) continue;
        FrameId leaf = finder_.peek(sample.user_leaf, leaf_tag(query, sharing));
        if (leaf == PERFPLUG_NO_FRAME) {
            // A new leaf seldom has a shortcut, and a short chain is as soon found without one.
            constexpr size_t short_chain = 4;
            may_have_shortcut = sample.chain.size() > short_chain;
            if (!may_have_shortcut) {
                frames_.prefetch(query.task->space->locate(sample.user_leaf));
                continue;
            }
            enter(query);
            leaf = finder_.find(sample.user_leaf, leaf_tag(query, sharing));
        }
        classes_.prefetch(query.found.leaf = leaf & ~FrameFinder::is_foreign);
    }
}

void Stacks::find_shortcuts(std::span<Query> run, Sharing sharing) {
    for (size_t i = 0; i < run.size(); ++i) {
        searches_[i].may_have_shortcut = finder_.remembers() && is_all_in_chain(*run[i].sample);
        run[i].found.owns_stack = sharing == Sharing::by_frames;
    }
    if (keys_leaf_by_class(sharing)) find_leaves(run, sharing);
    for (size_t i = 0; i < run.size(); ++i) {
        if (!searches_[i].may_have_shortcut) continue;
        enter(run[i]);
        const uint64_t leaf = keys_leaf_by_class(sharing)
                                  ? classes_.of(run[i].found.leaf, finder_.user_space().id())
                                  : run[i].sample->user_leaf;
        shortcuts_.prefetch(searches_[i].parts_key = key_of_parts(run[i], leaf, sharing));
    }
    for (size_t i = 0; i < run.size(); ++i) {
        Search& search = searches_[i];
        const Shortcut* known =
            search.may_have_shortcut ? shortcuts_.find(search.parts_key) : nullptr;
        search.number = known ? known->number : stacks_.none;
        if (known) {
            run[i].found.replaceable_leaf = known->leaf;
            prefetch_lines(&stacks_[known->number],
                           shows_samples_ ? sizeof(TalliedStack) : sizeof(perfplug_tally));
        } else {
            prefetch_lines(run[i].sample->chain.data(), run[i].sample->chain.size_bytes());
        }
    }
}

void Stacks::find_or_add(Query& query, Search& search, Sharing sharing, bool may_wait) {
    search.number = stacks_.find(search.chain_key);
    if (search.number == stacks_.none) {
        enter(query);
        if (!query.found.recorded.data()) build(query, search.builder, 0);
        query.found.owns_stack = true;
        TalliedStack& added = stacks_[search.number = stacks_.add(search.chain_key)];
        added.tally = {sizeof(perfplug_tally),
                       &added.stack,
                       query.task->thread,
                       query.event,
                       0,
                       0,
                       query.waker,
                       query.state};
        tallies_.push_back(&added.tally);
        added.stack.id = workspace_.next_stack_id++;
        repair(added.stack, *query.sample, search.builder, sharing,
               may_wait && workspace_.workers.any());
    }
    if (!search.may_have_shortcut) return;
    shortcuts_.add(
        search.parts_key,
        {search.number, or_alike(sharing)
                            ? PERFPLUG_NO_FRAME
                            : replaceable_leaf(stacks_[search.number].stack, query.found)});
}

void Stacks::find(std::span<Query> run, Sharing sharing, bool may_wait) {
    find_shortcuts(run, sharing);
    std::array<uint8_t, longest_run> indexes;
    size_t count = 0;
    for (size_t i = 0; i < run.size(); ++i) {
        indexes[count] = i;
        count += searches_[i].number == stacks_.none;
    }
    const std::span unknown(indexes.data(), count);
    for (const size_t i : unknown) {
        Search& search = searches_[i];
        build(run[i], search.builder, is_all_in_chain(*run[i].sample) ? or_alike(sharing) : 0);
        search.chain_key = key_of_chain(*run[i].sample, search.builder,
                                        sharing == Sharing::by_classes ? &classes_ : nullptr);
        stacks_.prefetch_slot(search.chain_key);
    }
    for (const size_t i : unknown) stacks_.prefetch_value(searches_[i].chain_key);
    for (Search* search = searches_.data(); Query & query : run) {
        if (search->number == stacks_.none) find_or_add(query, *search, sharing, may_wait);
        auto& [first, stack] = stacks_[search++->number];
        const bool is_first = first.thread == query.task->thread && first.state == query.state &&
                              first.waker == query.waker;
        query.found.tally = is_first ? &first : &further_tally(first, query);
        if (gives_own_frames_) prefetch_lines(stack.frames, stack.count * sizeof(FrameId));
    }
}

perfplug_tally& Stacks::further_tally(const perfplug_tally& first, const Query& query) {
    const perfplug_thread* thread = query.task->thread;
    perfplug_tally*& tally =
        query.state ? tallies_in_states_[{&first, thread->id, query.state, query.waker}]
                    : further_tallies_[thread->id][&first];
    if (!tally) {
        tally = &arena_.make(perfplug_tally{sizeof first, first.stack, thread, first.event, 0, 0,
                                            query.waker, query.state});
        tallies_.push_back(tally);
    }
    return *tally;
}

void Stacks::forget_keys() {
    stacks_.forget_keys();
    models_.clear();
    shortcuts_.clear();
    tallies_in_states_ = decltype(tallies_in_states_)();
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
