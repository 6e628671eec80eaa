// SPDX-License-Identifier: MIT
// The distinct stacks of a recording, and what each weighs.
#pragma once

#include "host/stacks/chain-builder.h"
#include "host/stacks/chain-index.h"
#include "host/stacks/frame-classes.h"
#include "host/stacks/recent-chains.h"

namespace perfplug {

// Which chains share a stack: those with the same frames, or also those with frames of the same
// classes.
enum class Sharing : bool { by_frames, by_classes };

class Stacks {
public:
    // `plugins` are those that take part in the recording.
    Stacks(Workspace& workspace, Frames& frames, const Header& header, FrameFinder& finder,
           const std::vector<Plugin*>& plugins);

    bool can_share_by_classes() const { return classes_.are_known(); }

    // Runs the `unwind` hooks, and the `stack` hooks if the chain is new.
    perfplug_tally& tally(const Sample& sample, const perfplug_sample& view, Sharing sharing);
    // For a stack whose first tally is known.
    perfplug_tally& tally(perfplug_tally& first, const perfplug_thread* thread) {
        return first.thread == thread ? first : further_tally(first, thread);
    }
    // Finds the stacks of some samples if no hook is needed for that. They wait for memory
    // together, and what the others will need is fetched too.
    struct Upcoming {
        const Sample* sample;
        uint32_t space;
        perfplug_tally* first_tally; // of its stack, or null
    };
    static constexpr size_t longest_run = 32;
    void find_known(std::span<Upcoming> run, Sharing sharing, bool wants_frames) const;
    // The stack of the latest tally(), with that sample's own frames. It lasts until the next one.
    std::span<const FrameId> own_frames(const perfplug_stack& stack);

    // For the `stack` hook that is running.
    void judge(int verdict, int reason, FrameId culprit);

    std::span<const perfplug_tally* const> tallies() const { return tallies_; }
    void forget_empty_tallies();
    // Once no sample can follow.
    void forget_keys();
    void forget_all();

private:
    // Most stacks occur in one thread only, so a stack brings its first tally along.
    struct TalliedStack {
        perfplug_tally tally;
        perfplug_stack stack;
    };
    // The stack of the chains with one kernel part, one list of callers and one class of leaf.
    struct Shortcut {
        uint32_t number = 0; // in `stacks_`
        // The stack's own leaf, if its other frames are those of these chains too.
        FrameId leaf = PERFPLUG_NO_FRAME;
    };
    // What own_frames() needs to know of the latest tally().
    struct LatestSample {
        const Sample* unbuilt = nullptr; // null once its chain is built
        const perfplug_event* event = nullptr;
        bool owns_stack = false;
        FrameId leaf = PERFPLUG_NO_FRAME, replaceable_leaf = PERFPLUG_NO_FRAME;
    };

    // In a repaired file, the word may be a marker.
    bool keys_leaf_by_class(Sharing sharing) const {
        return sharing == Sharing::by_classes && !is_repaired_;
    }
    uint64_t spaces_of(const Sample& sample, uint32_t user_space) const;
    ChainKey key_of_parts(const Sample& sample, uint32_t space, uint64_t leaf,
                          Sharing sharing) const;
    ChainKey key_of_chain(const Sample& sample, Sharing sharing);
    uint32_t find_by_parts(const Sample& sample, const perfplug_sample& view, Sharing sharing);
    uint32_t find_by_chain(const Sample& sample, const perfplug_sample& view, Sharing sharing);
    FrameId replaceable_leaf(const perfplug_stack& stack) const;
    perfplug_tally& further_tally(const perfplug_tally& first, const perfplug_thread* thread);
    void repair(TalliedStack& added, const perfplug_sample& view);
    template <class Hook, class... Args>
    void edit_chain(Hook hook, Args... args);
    void judge_by_frames();

    Workspace& workspace_;
    Frames& frames_;
    FrameFinder& finder_;
    const std::vector<Plugin*>& plugins_;
    const bool is_repaired_;
    FrameClasses classes_{frames_, plugins_};
    ChainBuilder builder_;
    perfplug_chain& chain_ = builder_.chain();
    Arena arena_{workspace_.memory};
    ChainIndex<TalliedStack> stacks_{workspace_.memory};
    RecentChains<Shortcut> shortcuts_{&workspace_.memory};
    HashMap<std::pair<uint32_t, uint32_t>, perfplug_tally*> further_tallies_; // by stack and thread
    std::vector<const perfplug_tally*> tallies_;
    std::vector<uint64_t> key_words_;
    std::vector<FrameId> own_frames_;
    LatestSample latest_;
    perfplug_stack* judged_ = nullptr;
    bool has_verdict_ = false;
};

} // namespace perfplug
