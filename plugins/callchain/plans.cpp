// SPDX-License-Identifier: MIT
#include "plugins/callchain/plans.h"

namespace perfplug {

bool ChainPlan::run_rules(bool may_search) {
    for (SubchainPlan& plan : subchains) {
        Subchain& subchain = plan.subchain;
        if (subchain.frames.empty()) continue;
        subchain.edits.clear();
        subchain.verdict = {};
        subchain.may_search = may_search;
        subchain.needs_search = false;
        if (plan.rule) plan.rule(subchain);
        if (subchain.needs_search) return false;
        if (plan.checks_depth && subchain.is_at_depth_limit)
            subchain.ends_early(subchain.size() - 1);
    }
    return true;
}

void SearchQueue::start(Batch& batch) {
    batch.job.emplace(host_, [&batch] {
        for (ChainPlan& plan : batch.plans) plan.run_rules(true);
    });
}

void SearchQueue::add(ChainPlan plan) {
    constexpr size_t chains_in_batch = 32;
    if (batches_.empty() || batches_.back().job) batches_.emplace_back();
    batches_.back().plans.push_back(std::move(plan));
    if (batches_.back().plans.size() == chains_in_batch) start(batches_.back());
}

std::optional<ChainPlan> SearchQueue::take(uint32_t chain) {
    if (batches_.empty()) return std::nullopt;
    Batch& batch = batches_.front();
    if (batch.plans[batch.taken].chain != chain) return std::nullopt;
    if (!batch.job) start(batch);
    batch.job->wait();
    std::optional<ChainPlan> plan = std::move(batch.plans[batch.taken++]);
    if (batch.taken == batch.plans.size()) batches_.pop_front();
    return plan;
}

} // namespace perfplug
