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
    // Call it for each record, with the sample that is `look_ahead` records later, or null. Its
    // slot is fetched now, and its stack halfway there, on the guess that it is of the current
    // process.
    static constexpr ptrdiff_t look_ahead = 16;
    void prepare_for(const Sample* upcoming);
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

    struct Upcoming {
        const Sample* sample = nullptr;
        ChainKey key;
    };

    // In a repaired file, the word may be a marker.
    bool keys_leaf_by_class() const { return sharing_ == Sharing::by_classes && !is_repaired_; }
    ChainKey key_of_parts(const Sample& sample, uint64_t leaf) const;
    ChainKey guess_key_of_parts(const Sample& sample) const;
    ChainKey key_of_chain(const Sample& sample);
    TalliedStack& find_or_add(const Sample& sample, const perfplug_sample& view);
    TalliedStack& add(ChainKey key, const perfplug_sample& view);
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
    Arena stacks_{workspace_.memory}, frame_lists_{workspace_.memory};
    ChainIndex<TalliedStack> index_{&workspace_.memory};
    RecentChains<TalliedStack> by_parts_{&workspace_.memory};
    HashMap<std::pair<uint32_t, uint32_t>, perfplug_tally*> further_tallies_; // by stack and thread
    std::vector<const perfplug_tally*> tallies_;
    std::array<Upcoming, look_ahead / 2> upcoming_;
    size_t turn_ = 0;
    std::vector<uint64_t> key_words_;
    std::vector<FrameId> own_frames_;
    // Of the latest tally(). The sample is null once its chain is built.
    Sharing sharing_ = Sharing::by_frames;
    const Sample* unbuilt_ = nullptr;
    const perfplug_event* event_ = nullptr;
    perfplug_stack* judged_ = nullptr;
    bool has_verdict_ = false, is_latest_new_ = false;
};

} // namespace perfplug
