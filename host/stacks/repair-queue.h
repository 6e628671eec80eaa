// SPDX-License-Identifier: MIT
// Runs the `stack` hooks on new chains. A chain may wait for them, so that workers have time for
// what the `foresee` hooks gave them.
#pragma once

#include <deque>

#include "host/loader/plugin.h"
#include "host/stacks/chain-builder.h"

namespace perfplug {

// Gives `repaired` with each recorded frame replaced by the one at its index in `own`.
void adopt_frames(const Frames& frames, const perfplug_stack& repaired,
                  std::span<const FrameId> own, std::vector<FrameId>& adopted);

// Runs a hook that edits the builder's chain.
template <class Hook, class... Args>
void edit_chain(Plugin& plugin, ChainBuilder& builder, Hook hook, Args... args) {
    if (!(plugin.entry().*hook)) return;
    plugin.run(hook, args..., &builder.chain());
    if (!builder.is_valid())
        fail("the plugin {} ({}) left a chain that is too long or holds a frame that doesn't exist",
             plugin.name(), plugin.path());
}

class RepairQueue {
public:
    // A stack that only the first hooks have seen. Chains that they treat alike start from it.
    struct Model {
        perfplug_stack stack;
        bool is_repaired, has_verdict;
    };
    struct Order {
        perfplug_stack* stack;
        std::span<Plugin* const> plugins;
        const Model* from = nullptr;
        Model* as = nullptr; // if it is one
    };

    RepairQueue(Frames& frames, FrameFinder& finder, Arena& arena)
        : frames_(frames), finder_(finder), arena_(arena), builder_(frames, finder, false) {}

    // For the chain that `built` has just made in the finder's space. Stacks come in order of id.
    void add(const Order& order, ChainBuilder& built, bool may_wait);
    // These leave the finder in no space, if they have anything to do.
    void finish_up_to(uint32_t stack_id);
    void finish_all_but(size_t count);
    size_t size() const { return waiting_.size(); }

    // For the `stack` hook that is running.
    void judge(int verdict, int reason, FrameId culprit);

private:
    struct Waiting {
        Order order;
        perfplug_chain chain;
        std::shared_ptr<const AddressSpace> space;
        bool has_verdict;
    };

    void judge_by_frames(const ChainBuilder& built);
    void start_from(const Model& model, const perfplug_stack& stack);
    void repair(const Waiting& waiting);

    Frames& frames_;
    FrameFinder& finder_;
    Arena& arena_;
    ChainBuilder builder_;
    std::deque<Waiting> waiting_;
    std::vector<FrameId> adopted_;
    perfplug_stack* judged_ = nullptr;
    bool has_verdict_ = false;
};

} // namespace perfplug
