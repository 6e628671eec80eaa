// SPDX-License-Identifier: MIT
// The distinct stacks of a recording, and what each weighs.
#pragma once

#include "common/perf-data/records.h"
#include "host/stacks/chain-builder.h"
#include "host/stacks/chain-index.h"
#include "host/process/workspace.h"

namespace perfplug {

class Stacks {
public:
    // `plugins` are those that take part in the recording.
    Stacks(Workspace& workspace, const Header& header, FrameFinder& finder,
           const std::vector<Plugin*>& plugins);

    // Runs the `unwind` hooks, and the `stack` hooks if the chain is new.
    perfplug_tally& tally(const Sample& sample, const perfplug_sample& shown);
    // For samples that are soon to come, or null.
    [[gnu::always_inline]] void prepare_for(const Sample* sooner, const Sample* later) const {
        constexpr size_t words_per_line = 8;
        if (sooner && !index_.prefetch_entry(raw_key(*sooner)))
            for (size_t at = 0; at < sooner->chain.size() + words_per_line - 1;
                 at += words_per_line)
                __builtin_prefetch(&sooner->chain.data()[std::min(at, sooner->chain.size())]);
        if (later) index_.prefetch_slot(raw_key(*later));
    }

    // For the `stack` hook that is running.
    void judge(int verdict, int reason, FrameId culprit);

    std::span<const perfplug_tally* const> tallies() const { return tallies_; }
    void forget_empty_tallies();
    void forget_all();

private:
    // Most stacks occur in one thread only, so a stack brings its first tally along.
    struct Entry {
        ChainKey key;
        perfplug_tally tally;
        perfplug_stack stack;
    };

    // All but its addresses that a chain's meaning depends on.
    uint64_t circumstances(const Sample& sample) const {
        const uint64_t kernel =
            context_of(sample.misc) == PERFPLUG_USER ? 0 : finder_.kernel_space().id();
        return kernel << 32 | finder_.user_space().id();
    }
    ChainKey raw_key(const Sample& sample) const {
        constexpr uint64_t odd = 0x9e3779b97f4a7c15; // spreads the bits and loses none
        return {sample.chain_hash[0] ^ (circumstances(sample) * odd),
                sample.chain_hash[1] ^ sample.event->index};
    }
    ChainKey built_key(const Sample& sample) const;
    Entry& add(ChainKey key, const perfplug_sample& shown);
    template <class Hook, class... Args>
    void edit_chain(Hook hook, Args... args);
    void judge_by_frames();

    Workspace& workspace_;
    FrameFinder& finder_;
    const std::vector<Plugin*>& plugins_;
    ChainBuilder builder_;
    perfplug_chain& chain_ = builder_.chain();
    Arena entries_{workspace_.memory}, frame_lists_{workspace_.memory};
    ChainIndex<Entry> index_{&workspace_.memory};
    HashMap<std::pair<uint32_t, uint32_t>, perfplug_tally*> further_tallies_; // by stack and thread
    std::vector<const perfplug_tally*> tallies_;
    perfplug_stack* judged_ = nullptr;
    bool has_verdict_ = false;
};

} // namespace perfplug
