// SPDX-License-Identifier: MIT
#include "plugins/callchain/plans.h"

namespace perfplug {

void Plans::Batch::run_rules() {
    for (Plan& plan : std::span(plans).first(plan_count)) {
        Subchain& subchain = plan.subchain;
        if (subchain.entries.empty()) continue;
        subchain.entries =
            std::span(facts).subspan(plan.first_facts, plan.count); // they may have moved
        if (plan.rule) plan.rule(subchain);
        if (plan.checks_depth && subchain.is_at_depth_limit)
            subchain.ends_early(subchain.size() - 1);
    }
}

Plans::Batch& Plans::filling() {
    if (filling_) return *filling_;
    if (spare_.empty()) spare_.push_back(std::make_unique<Batch>());
    filling_ = batches_.emplace_back(std::move(spare_.back())).get();
    spare_.pop_back();
    filling_->plan_count = filling_->taken = 0;
    filling_->facts.clear();
    filling_->chain_ends.clear();
    filling_->job.reset();
    return *filling_;
}

Plan& Plans::add(uint32_t first) {
    Batch& batch = filling();
    if (batch.plan_count == batch.plans.size()) batch.plans.emplace_back();
    Plan& plan = batch.plans[batch.plan_count++];
    std::vector<Subchain::Edit> edits = std::move(plan.subchain.edits);
    edits.clear();
    plan = {.first = first, .first_facts = batch.facts.size(), .subchain = {}};
    plan.subchain.edits = std::move(edits);
    return plan;
}

void Plans::end_chain() {
    constexpr size_t chains_in_batch = 128;
    Batch& batch = filling();
    batch.chain_ends.push_back(batch.plan_count);
    if (batch.chain_ends.size() < chains_in_batch) return;
    batch.job.emplace(host_, [&batch] { batch.run_rules(); });
    filling_ = nullptr;
}

std::span<const Plan> Plans::take() {
    if (batches_.front()->taken == batches_.front()->chain_ends.size()) {
        spare_.push_back(std::move(batches_.front()));
        batches_.pop_front();
    }
    Batch& batch = *batches_.front();
    if (&batch == filling_) {
        filling_ = nullptr;
        batch.run_rules();
    } else if (batch.job) {
        batch.job->wait();
    }
    const size_t first = batch.taken ? batch.chain_ends[batch.taken - 1] : 0;
    return std::span(batch.plans).subspan(first, batch.chain_ends[batch.taken++] - first);
}

} // namespace perfplug
