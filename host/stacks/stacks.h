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
        std::span<const FrameId> recorded{}; // if they were built. They last until the next find().
    };
    struct Query {
        const Sample* sample;
        const Task* task;
        const perfplug_event* event;
        const perfplug_sample* view = nullptr; // for the `unwind` hooks, if it has registers
        Found found{};
        const perfplug_tally* waker = nullptr;
        uint8_t state = PERFPLUG_NO_STATE;
    };
    // Some samples at a time, so that they wait for memory together. A new chain goes to repairs(),
    // where it may wait.
    static constexpr size_t longest_run = 32;
    void find(std::span<Query> run, Sharing sharing, bool may_wait);
    // Only fetches what that will read of known stacks.
    void prefetch(std::span<const Query> run, Sharing sharing) const;
    RepairQueue& repairs() { return repairs_; }

    // After this, own_frames() has no more need of the sample.
    void build_own_frames(Query& query);
    // The stack with a sample's own frames, in its space. It lasts until the next call.
    std::span<const FrameId> own_frames(const Found& found);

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
    // A query on its way.
    struct Search {
        Search(Frames& frames, FrameFinder& finder, bool is_repaired)
            : builder(frames, finder, is_repaired) {}

        bool may_have_shortcut = false;
        uint32_t number = 0; // in `stacks_`, or none
        ChainKey parts_key, chain_key;
        ChainBuilder builder;
    };

    // In a repaired file, the word may be a marker.
    bool keys_leaf_by_class(Sharing sharing) const {
        return sharing == Sharing::by_classes && !is_repaired_;
    }
    uint32_t or_alike(Sharing sharing) const {
        return keys_leaf_by_class(sharing) && takes_any_frame_ ? FrameFinder::or_alike : 0;
    }
    uint32_t leaf_tag(const Query& query, Sharing sharing) const {
        return FrameFinder::tag_for(query.task->space->id(), PERFPLUG_USER, PERFPLUG_INTERRUPTED) |
               or_alike(sharing);
    }
    void enter(const Query& query) { finder_.enter(*query.task->space, finder_.remembers()); }
    uint64_t spaces_of(const Sample& sample, uint32_t user_space) const;
    ChainKey key_of_parts(const Query& query, uint64_t leaf, Sharing sharing) const;
    // By frames if there are no `classes`.
    ChainKey key_of_chain(const Sample& sample, const ChainBuilder& built, FrameClasses* classes);
    void find_leaves(std::span<Query> run, Sharing sharing);
    void find_shortcuts(std::span<Query> run, Sharing sharing);
    void build(Query& query, ChainBuilder& builder, uint32_t or_alike);
    void find_or_add(Query& query, Search& search, Sharing sharing, bool may_wait);
    perfplug_tally& further_tally(const perfplug_tally& first, const Query& query);
    void repair(perfplug_stack& stack, const Sample& sample, ChainBuilder& built, Sharing sharing,
                bool may_wait);

    Workspace& workspace_;
    Frames& frames_;
    FrameFinder& finder_;
    const std::vector<Plugin*>& plugins_;
    const bool is_repaired_;
    FrameClasses classes_{frames_, plugins_};
    std::vector<Search> searches_; // by index in a run
    ChainBuilder own_builder_{frames_, finder_, is_repaired_};
    Arena arena_{workspace_.memory};
    ChainIndex<TalliedStack> stacks_{workspace_.memory};
    RecentChains<Shortcut> shortcuts_{&workspace_.memory};
    // By thread and first tally. Of a thousand threads few run at a time, and theirs stay in the
    // cache.
    IdTable<HashMap<const perfplug_tally*, perfplug_tally*>> further_tallies_;
    // By first tally, thread, state and waker.
    HashMap<std::tuple<const perfplug_tally*, uint32_t, uint8_t, const perfplug_tally*>,
            perfplug_tally*>
        tallies_in_states_;
    std::vector<const perfplug_tally*> tallies_;
    std::vector<uint64_t> key_words_;
    std::vector<FrameId> own_frames_;

    RepairQueue repairs_{frames_, finder_, arena_};
    std::vector<Plugin*> stack_plugins_;
    std::vector<Plugin*> model_plugins_; // those that come before the first without `classify`
    FrameClasses model_classes_{frames_, model_plugins_};
    ChainIndex<RepairQueue::Model> models_{workspace_.memory};
    bool wants_culprits_ = false, shows_samples_ = false, gives_own_frames_ = false;
    // To find a known stack, any frame of each place will do, so that processes need none of their
    // own.
    bool takes_any_frame_ = false;
};

} // namespace perfplug
