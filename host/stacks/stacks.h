// SPDX-License-Identifier: MIT
// The distinct stacks of a recording, and what each weighs.
#pragma once

#include "host/stacks/chain-index.h"
#include "host/stacks/frame-classes.h"
#include "host/stacks/recent-chains.h"
#include "host/stacks/repair-queue.h"

namespace perfplug {

// Which chains share a stack: those with the same frames, or also those with frames of the same
// classes.
enum class Sharing : bool { by_frames, by_classes };

class Stacks {
public:
    // `plugins` are those that take part in the recording.
    Stacks(Workspace& workspace, Frames& frames, const Header& header, FrameFinder& finder,
           const std::vector<Plugin*>& plugins);

    // Once the plugins have begun. Gives the most sharing that they allow.
    Sharing begin(bool keeps_places_apart);

    // A sample's stack, and what own_frames() needs to know of it.
    struct Found {
        perfplug_tally* tally = nullptr;
        bool owns_stack = false;
        FrameId leaf = PERFPLUG_NO_FRAME, replaceable_leaf = PERFPLUG_NO_FRAME;
        uint64_t build = 0; // the number of the build that made its own frames, or 0
    };
    // Runs the `unwind` hooks. If the chain is new it goes to repairs(), where it may wait.
    Found find(const Sample& sample, const perfplug_sample& view, Sharing sharing, bool may_wait);
    RepairQueue& repairs() { return repairs_; }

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
    // The stack with a sample's own frames, in its space. It lasts until the next call.
    std::span<const FrameId> own_frames(const Sample& sample, Found& found);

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
    // In a repaired file, the word may be a marker.
    bool keys_leaf_by_class(Sharing sharing) const {
        return sharing == Sharing::by_classes && !is_repaired_;
    }
    uint64_t spaces_of(const Sample& sample, uint32_t user_space) const;
    ChainKey key_of_parts(const Sample& sample, uint32_t space, uint64_t leaf,
                          Sharing sharing) const;
    // By frames if there are no `classes`.
    ChainKey key_of_chain(const Sample& sample, FrameClasses* classes);
    uint32_t or_alike(Sharing sharing) const {
        return keys_leaf_by_class(sharing) && takes_any_frame_ ? FrameFinder::or_alike : 0;
    }
    uint32_t find_by_parts(const Sample& sample, const perfplug_sample& view, Sharing sharing,
                           Found& found);
    uint32_t find_by_chain(const Sample& sample, const perfplug_sample& view, Sharing sharing,
                           Found& found);
    void build(const Sample& sample, const perfplug_event& event, uint32_t or_alike, Found& found);
    FrameId replaceable_leaf(const perfplug_stack& stack, const Found& found) const;
    perfplug_tally& further_tally(const perfplug_tally& first, const perfplug_thread* thread);
    void repair(perfplug_stack& stack, const Sample& sample, Sharing sharing);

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
    // By thread and first tally. Of a thousand threads few run at a time, and theirs stay in the
    // cache.
    IdTable<HashMap<const perfplug_tally*, perfplug_tally*>> further_tallies_;
    std::vector<const perfplug_tally*> tallies_;
    std::vector<uint64_t> key_words_;
    std::vector<FrameId> own_frames_;
    uint64_t builds_ = 0;
    bool may_wait_ = false; // the chain that is being found

    RepairQueue repairs_{frames_, finder_, arena_};
    std::vector<Plugin*> stack_plugins_;
    std::vector<Plugin*> model_plugins_; // those that come before the first without `classify`
    FrameClasses model_classes_{frames_, model_plugins_};
    ChainIndex<RepairQueue::Model> models_{workspace_.memory};
    bool wants_culprits_ = false;
    // To find a known stack, any frame of each place will do, so that processes need none of their
    // own.
    bool takes_any_frame_ = false;
};

} // namespace perfplug
