// SPDX-License-Identifier: MIT
#include "plugins/report/changes.h"

#include <cmath>
#include <map>

#include "common/base/sorted.h"
#include "common/base/text.h"

namespace perfplug {
namespace {

// How often two recordings of the same work may show any change at all.
constexpr double false_alarm_rate = 0.01;

// Another build lies in another folder, and may have another name: app-old, libz.so.1.2.13.
enum class Likeness { same_paths, same_file_names, any_binary };

Subject reduced(Subject subject, Likeness likeness) {
    if (likeness == Likeness::same_paths) return subject;
    subject.file = std::string(base_name(subject.file));
    subject.binary = std::string(base_name(subject.binary));
    const bool is_named = !subject.function.empty() || !subject.file.empty();
    if (likeness == Likeness::any_binary && is_named) subject.binary.clear();
    return subject;
}

// Among several that are alike, the largest pair up first.
std::vector<Change> pair_up(const Side& before, const Side& after) {
    std::vector<Change> changes;
    std::vector<const SubjectShare*> unpaired;
    for (const SubjectShare& share : after.shares) changes.push_back({.after = &share});
    for (const SubjectShare& share : before.shares) unpaired.push_back(&share);
    for (const Likeness likeness :
         {Likeness::same_paths, Likeness::same_file_names, Likeness::any_binary}) {
        std::multimap<Subject, Change*> waiting;
        for (Change& change : changes)
            if (!change.before) waiting.emplace(reduced(change.after->subject, likeness), &change);
        std::erase_if(unpaired, [&](const SubjectShare* share) {
            const auto [first, end] = waiting.equal_range(reduced(share->subject, likeness));
            if (first == end) return false;
            first->second->before = share;
            waiting.erase(first);
            return true;
        });
    }
    for (const SubjectShare* share : unpaired) changes.push_back({.before = share});
    return changes;
}

// The G statistic of two counts, if chance gives each to the first side with this probability.
double surprise(double first, double second, double probability) {
    const auto term = [&](double count, double part) {
        return count > 0 ? 2 * count * std::log(count / ((first + second) * part)) : 0;
    };
    return term(first, probability) + term(second, 1 - probability);
}

// A G-test, with Bonferroni's correction for the number of figures that are compared.
class NoiseTest {
public:
    NoiseTest(const Summary& before, const Summary& after, bool is_absolute, size_t figures)
        : before_(before), after_(after), is_absolute_(is_absolute), figures_(double(figures)) {}

    ShareChange step(const Change& change, Measure measure) const {
        const auto share_in = [&](const Summary& side, const SubjectShare* share) {
            return share ? double(measured(share->cost, measure).weight) / double(side.all.weight)
                         : 0;
        };
        const double old_share = share_in(before_, change.before);
        const double new_share = share_in(after_, change.after);
        const double scale =
            is_absolute_ ? double(after_.all.weight) / double(before_.all.weight) : 1;

        const double old_count = before_.effective_samples, new_count = after_.effective_samples;
        const double probability = old_count / (old_count + new_count / scale);
        double g = surprise(old_share * old_count, new_share * new_count, probability);
        if (!is_absolute_)
            g += surprise((1 - old_share) * old_count, (1 - new_share) * new_count, probability);
        const double chance = std::erfc(std::sqrt(std::max(g, 0.0) / 2));
        return {old_share, new_share * scale, chance * figures_ > false_alarm_rate};
    }

private:
    const Summary &before_, &after_;
    bool is_absolute_;
    double figures_;
};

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

std::vector<Change> compare(const Side& before, const Side& after, const Settings& settings) {
    std::vector<Change> changes = pair_up(before, after);
    const NoiseTest test(before.summary, after.summary, settings.is_absolute, 2 * changes.size());
    for (Change& change : changes) {
        change.self = test.step(change, Measure::self);
        change.total = test.step(change, Measure::total);
        change.trend = trend_of(change, settings.measure);
    }
    sort_rows(changes, std::less(), [&](const Change& change) {
        return std::tuple(change.trend, change.step(settings.measure).is_noise,
                          -std::abs(telling_step(change, settings.measure).growth()));
    });
    return changes;
}

bool is_past_threshold(const Change& change, const Settings& settings) {
    constexpr double rounding = 1e-12;
    const ShareChange& step = change.step(settings.measure);
    return settings.threshold && !step.is_noise && step.growth() > *settings.threshold + rounding;
}

} // namespace perfplug
