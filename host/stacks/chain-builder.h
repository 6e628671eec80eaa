// SPDX-License-Identifier: MIT
// From a sample's addresses to the chain of frames that plugins edit.
#pragma once

#include "common/perf-data/records.h"
#include "common/perf-data/repaired-chain.h"
#include "host/stacks/frame-finder.h"

namespace perfplug {

class ChainBuilder {
public:
    ChainBuilder(Frames& frames, FrameFinder& finder, bool is_repaired);

    void build(const Sample& sample, const perfplug_event& event);

    perfplug_chain& chain() { return chain_; }
    std::span<const FrameId> frames() const { return {chain_.frames, chain_.count}; }
    // With PERFPLUG_BY_REPAIR: what the file says.
    const RepairedChain& repaired() const { return repaired_; }
    // After a plugin has edited it.
    bool is_valid() const;

private:
    // Twice the entries that fit in a record, to leave room for what repair adds.
    static constexpr size_t capacity = 16384;

    void add(FrameId frame);
    void add_walked(const Sample& sample);
    void add_repaired(const Sample& sample);
    void add_branch_calls(const Sample& sample);

    Frames& frames_;
    FrameFinder& finder_;
    bool is_repaired_;
    std::vector<FrameId> storage_ = std::vector<FrameId>(capacity);
    perfplug_chain chain_{};
    RepairedChain repaired_;
};

} // namespace perfplug
