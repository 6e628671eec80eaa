// SPDX-License-Identifier: MIT
// What is to be done with a chain. Workers work that out for those that need a search.
#pragma once

#include <deque>

#include "common/plugin/job.h"
#include "common/repair/subchain.h"

namespace perfplug {

// For the frames that lie in one context.
struct SubchainPlan {
    SubchainPlan(uint32_t first, uint8_t context) : first(first), context(context) {}

    uint32_t first, count = 0; // in the chain
    uint8_t context;
    bool is_judged = false;
    void (*rule)(Subchain&) = nullptr;
    bool checks_depth = false; // since the rule does not
    Subchain subchain;         // without frames if they are only kept

    bool keeps_all() const {
        return subchain.frames.empty() || (subchain.edits.empty() && !subchain.has_zeros);
    }
};

struct ChainPlan {
    uint32_t chain = UINT32_MAX;          // its id
    std::vector<const FrameFacts*> facts; // by index in the chain
    std::vector<SubchainPlan> subchains;

    // False if that takes a search, and none may be made.
    bool run_rules(bool may_search);
};

class SearchQueue {
public:
    explicit SearchQueue(Host host) : host_(host) {}

    void add(ChainPlan plan);
    // With its rules run. Nothing unless that chain is the oldest here.
    std::optional<ChainPlan> take(uint32_t chain);

private:
    struct Batch {
        std::vector<ChainPlan> plans;
        size_t taken = 0;
        std::optional<Job> job;
    };

    void start(Batch& batch);

    Host host_;
    std::deque<Batch> batches_;
};

} // namespace perfplug
