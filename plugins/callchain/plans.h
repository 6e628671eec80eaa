// SPDX-License-Identifier: MIT
// The chains that were foreseen, in batches on which workers run the architectures' rules.
#pragma once

#include <deque>

#include "common/plugin/job.h"
#include "common/repair/subchain.h"

namespace perfplug {

// The frames of a chain that lie in one context, and what is to be done with them.
struct Plan {
    uint32_t first = 0, count = 0; // in the chain
    uint8_t context = 0;
    bool is_judged = false;            // else they are only kept
    void (*rule)(Subchain&) = nullptr; // that is yet to be run
    bool checks_depth = false;         // since the rule does not
    size_t first_facts = 0;            // in its batch
    Subchain subchain;

    bool keeps_all() const {
        return subchain.entries.empty() || (subchain.edits.empty() && !subchain.has_zeros);
    }
};

class Plans {
public:
    explicit Plans(Host host) : host_(host) {}

    // For the chain that is being added. The plan lasts until the next call.
    Plan& add(uint32_t first);
    std::vector<const FrameFacts*>& facts() { return filling().facts; }
    void end_chain();

    // Those of the oldest chain, with their rules run. They last until the next call.
    std::span<const Plan> take();

private:
    struct Batch {
        std::vector<Plan> plans; // kept for the room that their edits have
        size_t plan_count = 0;
        std::vector<const FrameFacts*> facts;
        std::vector<size_t> chain_ends; // in `plans`
        size_t taken = 0;               // chains
        std::optional<Job> job;

        void run_rules();
    };

    Batch& filling();

    Host host_;
    std::deque<std::unique_ptr<Batch>> batches_;
    std::vector<std::unique_ptr<Batch>> spare_;
    Batch* filling_ = nullptr;
};

} // namespace perfplug
