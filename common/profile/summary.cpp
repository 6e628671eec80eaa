// SPDX-License-Identifier: MIT
#include "common/profile/summary.h"

#include <fmt/ranges.h>

#include "common/base/text.h"
#include "common/profile/labels.h"
#include "common/profile/stack-health.h"

namespace perfplug {
namespace {

// Empty if it would only repeat the number of samples.
std::string weight_text(const Summary& summary) {
    const uint64_t weight = summary.all.weight;
    if (summary.unit == "nanoseconds") {
        const double seconds = double(weight) / 1e9;
        return seconds < 1 ? fmt::format("{:.1f} ms", seconds * 1e3)
                           : fmt::format("{:.2f} s", seconds);
    }
    if (summary.unit != "count") return fmt::format("{} {}", weight, summary.unit);
    return weight == summary.all.samples ? "" : fmt::format("{} in all", weight);
}

void print_samples(Screen& screen, const Summary& summary, std::string_view label) {
    const uint64_t samples = summary.samples();
    const auto [trusted, judged] = summary.trust();
    if (summary.all.samples == 0)
        return screen.add_text("There are no samples; check the recording and the filters.");
    const bool is_sound = trusted >= judged - judged / 20;
    const std::string weight = weight_text(summary);
    const std::string trust =
        samples == 0          ? "no stacks"
        : !summary.has_chains ? "no call chains (record with -g)"
                              : fmt::format("{} of {}stacks trusted{}", percent(trusted, judged),
                                            summary.unseen_languages.empty() ? "" : "native ",
                                            is_sound ? "" : " (see perfplug health)");
    std::string what = fmt::format("{}{} of {}", label, counted(samples, "sample"), summary.event);
    const bool has_room = what.size() + weight.size() + trust.size() + 4 <= screen.width();
    if (!weight.empty() && has_room) what += ", " + weight;
    screen.add_text(what + "; " + trust, is_sound ? Ink::plain : Ink::yellow);
}

} // namespace

std::vector<const perfplug_tally*> tallies_of(const perfplug_profile& profile,
                                              const perfplug_event* event) {
    std::vector<const perfplug_tally*> tallies;
    for (const perfplug_tally* tally : tallies_of(profile))
        if (tally->event == event) tallies.push_back(tally);
    return tallies;
}

Summary summarize(const Host& host, const perfplug_profile& profile, Tallies tallies) {
    Summary summary;
    summary.weight_name = profile.weight_name;
    summary.coverage = assess_coverage(profile, tallies);
    if (tallies.empty()) return summary;
    summary.event = tallies[0]->event->name;
    summary.unit = weight_unit(profile, *tallies[0]->event);
    if (is_wall_time(profile, tallies)) {
        WaitView waits(host);
        summary.split = split_time(tallies, waits);
    }

    double squares = 0; // of the samples' weights, which are taken to be equal within a tally
    for (const perfplug_tally* tally : tallies) {
        const double weight = double(tally->weight);
        summary.all += amount_of(*tally);
        summary.has_chains = summary.has_chains || (tally->stack->reason != PERFPLUG_NO_CHAIN &&
                                                    !is_unsampled(*tally->stack));
        if (is_trusted(*tally->stack) && !is_unsampled(*tally->stack)) {
            summary.trusted_samples += tally->samples;
            summary.trusted_weight += tally->weight;
        }
        // A long span was measured, and says as much as many samples would.
        constexpr double longest_guessed_span = 10e6;
        const double each = weight / double(std::max<uint64_t>(tally->samples, 1));
        squares += weight * (tally->state ? std::min(each, longest_guessed_span) : each);
    }
    const double weight = double(summary.all.weight);
    summary.effective_samples = squares > 0 ? weight * weight / squares : 0;
    return summary;
}

void print(Screen& screen, const Summary& summary, std::string_view label) {
    constexpr double slight = 0.05;
    print_samples(screen, summary, label);
    if (summary.split) screen.add_text(fmt::format("{}{}", label, describe(*summary.split)));
    if (summary.hidden_idle_time)
        screen.add_text(
            fmt::format("{}--no-idle leaves out {}", label, seconds_text(summary.hidden_idle_time)),
            Ink::faint);
    if (!summary.unseen_languages.empty())
        screen.add_text(
            fmt::format("{}{}: only the interpreter's C frames show (see perfplug health)", label,
                        fmt::join(summary.unseen_languages, ", ")),
            Ink::yellow);
    if (summary.folds_runtime && label.empty())
        screen.add_text("The runtime's C frames count for their callers; --native shows them",
                        Ink::faint);
    const Coverage& coverage = summary.coverage;
    const std::vector<std::string> gaps = describe_gaps(coverage);
    const bool is_slight = coverage.lost_share() < slight && coverage.unsampled_share() < slight &&
                           !coverage.losses.is_cut_off;
    if (!gaps.empty())
        screen.add_text(fmt::format("{}{}{}", label, fmt::join(gaps, "; "),
                                    is_slight ? "" : " (see perfplug health)"),
                        is_slight ? Ink::plain : Ink::yellow);
}

void add_members(JsonWriter& json, const Summary& summary) {
    json.add({{"event", summary.event},
              {"weight_name", summary.weight_name},
              {"unit", summary.unit},
              {"weight", summary.all.weight},
              {"samples", summary.samples()},
              {"trusted_samples", summary.trusted_samples},
              {"trusted_weight", summary.trusted_weight}});
    if (summary.split) add_members(json, *summary.split);
    json.add_array("unseen_languages", summary.unseen_languages);
    add_members(json, summary.coverage);
}

} // namespace perfplug
