// SPDX-License-Identifier: MIT
#include "common/profile/coverage.h"

#include <set>

#include "common/plugin/host.h"
#include "common/plugin/recording.h"
#include "common/profile/labels.h"

namespace perfplug {

double Coverage::lost_share() const {
    return losses.lost() ? double(losses.lost()) / double(losses.taken()) : 0;
}

double Coverage::unsampled_share() const {
    return weight ? double(unsampled.weight) / double(weight) : 0;
}

Coverage assess_coverage(const perfplug_profile& profile, Tallies tallies) {
    Coverage coverage{.losses = losses_of(profile), .unsampled = {}};
    std::set<const perfplug_event*> events;
    for (const perfplug_tally* tally : tallies) {
        if (!is_unsampled(*tally->stack)) continue;
        coverage.unsampled += amount_of(*tally);
        events.insert(tally->event);
    }
    if (events.empty()) return coverage;
    for (const perfplug_tally* tally : tallies)
        if (events.contains(tally->event)) coverage.weight += tally->weight;
    return coverage;
}

std::vector<std::string> describe_losses(const Losses& losses) {
    std::vector<std::string> clauses;
    const std::string share = percent(losses.lost(), losses.taken());
    if (losses.damaged)
        clauses.push_back(fmt::format("about {} of the samples were lost{} to damage", share,
                                      losses.dropped ? ", partly" : ""));
    else if (losses.dropped)
        clauses.push_back(fmt::format("{} of the samples were lost", share));
    if (losses.is_cut_off) clauses.emplace_back("the recording breaks off, and its end is lost");
    return clauses;
}

std::vector<std::string> describe_gaps(const Coverage& coverage) {
    std::vector<std::string> clauses = describe_losses(coverage.losses);
    if (coverage.unsampled.weight)
        clauses.push_back(fmt::format("{} of the time is [unsampled]",
                                      percent(coverage.unsampled.weight, coverage.weight)));
    return clauses;
}

void add_members(JsonWriter& json, const Coverage& coverage) {
    json.add({{"lost_samples", coverage.losses.lost()},
              {"lost_to_damage", coverage.losses.damaged},
              {"lost_percent", 100 * coverage.lost_share()},
              {"is_cut_off", coverage.losses.is_cut_off},
              {"unsampled_weight", coverage.unsampled.weight},
              {"unsampled_percent", 100 * coverage.unsampled_share()}});
}

} // namespace perfplug
