// SPDX-License-Identifier: MIT
#include "plugins/report/changes.h"

#include <cmath>
#include <map>

#include "common/base/sorted.h"
#include "common/base/text.h"
#include "common/profile/labels.h"

namespace perfplug {
namespace {

// How often two recordings of the same work may show any change at all.
constexpr double false_alarm_rate = 0.01;

// Another build lies in another folder, and may have another name: app-old, libz.so.1.2.13. So rows
// are paired by ever fewer of the last names in their paths, and last of all by none.
constexpr size_t compared_names[] = {SIZE_MAX, 4, 3, 2, 1, 0};

std::string end_of_path(const std::string& path, size_t names) {
    size_t start = path.size();
    for (; names && start && start != path.npos; --names) start = path.rfind('/', start - 1);
    return start == path.npos || path.empty() ? path : path.substr(start + (path[start] == '/'));
}

// By their last names: the scripts whose nameless functions are not on the lines where they were.
std::set<std::string> edited_scripts(const Side& old, const Side& after) {
    constexpr double most_unpaired = 0.1;
    std::set<std::string> edited;
    for (const auto& [side, other] : {std::pair(&old, &after), std::pair(&after, &old)}) {
        std::set<std::pair<std::string_view, std::string_view>> others;
        for (const SubjectShare& share : other->shares)
            others.emplace(base_name(share.subject.binary), share.subject.function);
        struct Weights {
            uint64_t all = 0, unpaired = 0;
        };
        std::map<std::string_view, Weights> scripts;
        for (const SubjectShare& share : side->shares) {
            if (without_line(share.subject.function) == share.subject.function) continue;
            const std::string_view script = base_name(share.subject.binary);
            scripts[script].all += share.cost.total.weight;
            if (!others.contains({script, share.subject.function}))
                scripts[script].unpaired += share.cost.total.weight;
        }
        for (const auto& [script, weights] : scripts)
            if (double(weights.unpaired) > most_unpaired * double(weights.all))
                edited.emplace(script);
    }
    return edited;
}

Subject reduced(Subject subject, size_t names, const std::set<std::string>& edited) {
    if (!names || edited.contains(std::string(base_name(subject.binary))))
        subject.function = without_line(subject.function);
    // Stripped code goes by its binary's name.
    if (!names && subject.function == fmt::format("[{}]", base_name(subject.binary)))
        subject.function = "[]";
    const bool is_named = !subject.function.empty() || !subject.file.empty();
    subject.file = end_of_path(subject.file, std::max<size_t>(names, 1));
    subject.binary =
        names || !is_named ? end_of_path(subject.binary, std::max<size_t>(names, 1)) : "";
    return subject;
}

// Among several that are alike, the largest pair up first.
void pair_up(std::vector<Change>& changes, const Side& old, const Side& after, size_t run) {
    const std::set<std::string> edited = edited_scripts(old, after);
    std::vector<const SubjectShare*> unpaired;
    for (const SubjectShare& share : old.shares) unpaired.push_back(&share);
    for (const size_t names : compared_names) {
        std::multimap<Subject, Change*> waiting;
        for (Change& change : changes)
            if (change.runs.size() == run)
                waiting.emplace(reduced(change.share().subject, names, edited), &change);
        std::erase_if(unpaired, [&](const SubjectShare* share) {
            const auto [first, end] = waiting.equal_range(reduced(share->subject, names, edited));
            if (first == end) return false;
            first->second->runs.push_back(share);
            waiting.erase(first);
            return true;
        });
    }
    for (const SubjectShare* share : unpaired) {
        changes.push_back({.runs = std::vector<const SubjectShare*>(run)});
        changes.back().runs.push_back(share);
    }
    for (Change& change : changes) {
        change.runs.resize(run + 1);
        if (!change.before) change.before = change.runs.back();
    }
}

// With Bonferroni's correction for the number of figures that are compared.
void measure_changes(std::span<Change> changes, std::span<const Side> before, const Side& after,
                     Measure measure, bool is_absolute) {
    const auto share_in = [&](const Side& side, const SubjectShare* share) {
        return share
                   ? double(measured(share->cost, measure).weight) / double(side.summary.all.weight)
                   : 0;
    };
    std::vector<Observed> rows;
    for (const Change& change : changes) {
        rows.push_back({{}, share_in(after, change.after)});
        for (size_t run = 0; run < before.size(); ++run)
            rows.back().before.push_back(share_in(before[run], change.runs[run]));
    }
    std::vector<const Summary*> summaries;
    for (const Side& side : before) summaries.push_back(&side.summary);
    NoiseTest noise(summaries, after.summary, is_absolute);
    noise.learn_spread(rows);
    for (size_t i = 0; i < rows.size(); ++i) {
        const Significance significance = noise.test(rows[i]);
        (measure == Measure::self ? changes[i].self : changes[i].total) = {
            noise.mean_before(rows[i]), noise.after(rows[i]), significance,
            significance.chance * 2 * double(rows.size()) > false_alarm_rate};
    }
}

// Only growth counts, and only a row that is larger than the threshold can have grown by more.
void apply_gate(std::span<Change> changes, Measure measure, double threshold) {
    constexpr double rounding = 1e-12;
    const auto is_candidate = [&](const Change& change) {
        return change.step(measure).after > threshold;
    };
    const double level =
        2 * false_alarm_rate / double(std::ranges::count_if(changes, is_candidate));
    for (Change& change : changes) {
        ShareChange& step = measure == Measure::self ? change.self : change.total;
        if (step.growth() <= threshold + rounding) continue;
        step.is_noise = step.significance.chance > level;
        // A recorder that stalls makes as much of that as a program that got slower.
        change.gate = step.is_noise || change.is_unsampled() ? Gate::inconclusive : Gate::failed;
        if (step.is_noise) change.times_longer = samples_needed(step.significance.chance, level);
    }
}

// That of the chosen measure, unless only the other one really changed.
const ShareChange& telling_step(const Change& change, Measure measure) {
    const ShareChange& chosen = change.step(measure);
    const ShareChange& other =
        change.step(measure == Measure::self ? Measure::total : Measure::self);
    return chosen.is_noise && !other.is_noise ? other : chosen;
}

Trend trend_of(const Change& change, Measure measure) {
    const ShareChange& step = telling_step(change, measure);
    if (step.is_noise) return Trend::noise;
    if (!change.before) return Trend::appeared;
    if (!change.after) return Trend::vanished;
    return step.growth() > 0 ? Trend::grew : Trend::shrank;
}

} // namespace

std::vector<Change> compare(std::span<const Side> before, const Side& after,
                            const Settings& settings) {
    std::vector<Change> changes;
    for (const SubjectShare& share : after.shares) changes.push_back({.after = &share});
    for (size_t run = 0; run < before.size(); ++run) pair_up(changes, before[run], after, run);
    for (const Measure measure : {Measure::self, Measure::total})
        measure_changes(changes, before, after, measure, settings.is_absolute);
    if (settings.threshold) apply_gate(changes, settings.measure, *settings.threshold);
    for (Change& change : changes) change.trend = trend_of(change, settings.measure);
    sort_rows(changes, std::less(), [&](const Change& change) {
        return std::tuple(change.trend, change.step(settings.measure).is_noise,
                          -std::abs(telling_step(change, settings.measure).growth()));
    });
    return changes;
}

Gate gate_of(std::span<const Change> changes) {
    Gate gravest = Gate::passed;
    for (const Change& change : changes) gravest = std::max(gravest, change.gate);
    return gravest;
}

} // namespace perfplug
