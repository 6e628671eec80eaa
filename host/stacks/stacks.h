// SPDX-License-Identifier: MIT
// The distinct stacks of a recording, and what each weighs.
#pragma once

#include "host/stacks/chain-builder.h"
#include "host/stacks/chain-index.h"
#include "host/stacks/frame-classes.h"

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
    // The stack of the latest tally(), with that sample's own frames. It lasts until the next one.
    std::span<const FrameId> own_frames(const perfplug_stack& stack);

    // For the `stack` hook that is running.
    void judge(int verdict, int reason, FrameId culprit);

    std::span<const perfplug_tally* const> tallies() const { return tallies_; }
    void forget_empty_tallies();
    void forget_all();

private:
    // Most stacks occur in one thread only, so a stack brings its first tally along.
    struct TalliedStack {
        ChainKey key;
        perfplug_tally tally;
        perfplug_stack stack;
    };

    ChainKey key_of_chain(const Sample& sample, Sharing sharing);
    TalliedStack& add(ChainKey key, const perfplug_sample& view);
    template <class Hook, class... Args>
    void edit_chain(Hook hook, Args... args);
    void judge_by_frames();

    Workspace& workspace_;
    Frames& frames_;
    FrameFinder& finder_;
    const std::vector<Plugin*>& plugins_;
    FrameClasses classes_{frames_, plugins_};
    ChainBuilder builder_;
    perfplug_chain& chain_ = builder_.chain();
    Arena stacks_{workspace_.memory}, frame_lists_{workspace_.memory};
    ChainIndex<TalliedStack> index_{&workspace_.memory};
    HashMap<std::pair<uint32_t, uint32_t>, perfplug_tally*> further_tallies_; // by stack and thread
    std::vector<const perfplug_tally*> tallies_;
    std::vector<uint64_t> key_words_;
    std::vector<FrameId> own_frames_;
    perfplug_stack* judged_ = nullptr;
    bool has_verdict_ = false, is_latest_new_ = false;
};

} // namespace perfplug
