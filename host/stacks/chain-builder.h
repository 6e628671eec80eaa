// SPDX-License-Identifier: MIT
// From a sample's addresses to the chain of frames that plugins edit.
#pragma once

#include "common/perf-data/records.h"
#include "common/perf-data/repaired-chain.h"
#include "host/stacks/frame-finder.h"

namespace perfplug {

inline bool has_branch_calls(const Sample& sample) {
    return !sample.branches.empty() &&
           (sample.event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

// Whether its frames follow from its `chain` alone.
inline bool is_all_in_chain(const Sample& sample) {
    return sample.chain.size() > 1 && sample.registers.empty() && !has_branch_calls(sample);
}

class ChainBuilder {
public:
    ChainBuilder(Frames& frames, FrameFinder& finder, bool is_repaired);

    // With FrameFinder::or_alike it may take other processes' frames, and says whether it did.
    bool build(const Sample& sample, const perfplug_event& event, uint32_t or_alike = 0);
    // Takes a chain that was built earlier.
    void restore(const perfplug_chain& chain, std::span<const FrameId> frames);

    perfplug_chain& chain() { return chain_; }
    const perfplug_chain& chain() const { return chain_; }
    std::span<const FrameId> frames() const { return {chain_.frames, chain_.count}; }
    // With PERFPLUG_BY_REPAIR: what the file says.
    const RepairedChain& repaired() const { return repaired_; }
    // After a plugin has edited it.
    bool is_valid() const;

private:
    // Twice the entries that fit in a record, to leave room for what repair adds.
    static constexpr size_t capacity = 16384;

    void add(FrameId frame);
    bool add_walked(const Sample& sample, uint32_t or_alike);
    void add_repaired(const Sample& sample);
    void add_branch_calls(const Sample& sample);

    Frames& frames_;
    FrameFinder& finder_;
    bool is_repaired_;
    std::unique_ptr<FrameId[]> storage_ = std::make_unique_for_overwrite<FrameId[]>(capacity);
    perfplug_chain chain_{};
    RepairedChain repaired_;
};

} // namespace perfplug
