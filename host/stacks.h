// SPDX-License-Identifier: MIT
// The distinct stacks of a recording, and what each weighs.
#pragma once

#include "common/perf-data/records.h"
#include "host/chain-builder.h"
#include "host/run.h"

namespace perfplug {

class Stacks {
public:
    // `plugins` are those that take part in the recording.
    Stacks(Run& run, const Header& header, FrameFinder& finder,
           const std::vector<Plugin*>& plugins);

    // Runs the `unwind` hooks, and the `stack` hooks if the chain is new.
    perfplug_tally& tally(const Sample& sample, const perfplug_sample& shown);
    // Has the table's cache line on its way by the time that the sample comes.
    void prepare_for(const Sample& sample) const { index_.prefetch(raw_key(sample)); }

    // For the `stack` hook that is running.
    void judge(int verdict, int reason, FrameId culprit);

    // Those that have samples.
    std::vector<const perfplug_tally*> tallies() const;

private:
    // Chains are told apart by a 128-bit hash alone, so that they needn't be kept or compared.
    struct Key {
        uint64_t low = 0, high = 0;
        bool operator==(const Key&) const = default;
    };
    struct KeyHash {
        size_t operator()(const Key& key) const { return key.low; }
    };
    // Most stacks occur in one thread only, so a stack brings its first tally along.
    struct Entry {
        perfplug_tally tally;
        perfplug_stack stack;
    };
    using Index =
        absl::flat_hash_map<Key, Entry*, KeyHash, std::equal_to<>,
                            std::pmr::polymorphic_allocator<std::pair<const Key, Entry*>>>;

    uint64_t circumstances(const Sample& sample) const;
    Key raw_key(const Sample& sample) const;
    Key built_key(const Sample& sample) const;
    Entry& add(const perfplug_sample& shown);
    template <class Hook, class... Args>
    void edit_chain(Hook hook, Args... args);
    void judge_by_frames();

    Run& run_;
    FrameFinder& finder_;
    const std::vector<Plugin*>& plugins_;
    ChainBuilder builder_;
    perfplug_chain& chain_ = builder_.chain();
    Arena entries_{run_.memory}, frame_lists_{run_.memory};
    Index index_{&run_.memory};
    HashMap<std::pair<uint32_t, uint32_t>, perfplug_tally*> further_tallies_; // by stack and thread
    std::vector<const perfplug_tally*> tallies_;
    perfplug_stack* judged_ = nullptr;
    bool has_verdict_ = false;
};

} // namespace perfplug
