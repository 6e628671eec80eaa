// SPDX-License-Identifier: MIT
// Which remedies matter, and in what order.
#include <cmath>
#include <map>

#include "common/advice/advice.h"
#include "common/base/sorted.h"

namespace perfplug {
namespace {

// The samples whose stacks a remedy would mend, and those in which it would name frames.
struct Gain {
    uint64_t broken = 0, unnamed = 0;

    uint64_t samples() const { return std::max(broken, unnamed); }
    auto operator<=>(const Gain&) const = default;
};

struct Need {
    struct OfModule {
        Gain gain;
        const perfplug_module* module = nullptr;
    };

    Gain gain;
    std::map<std::string, OfModule> by_module;

    void add(const perfplug_module* module, uint64_t Gain::*kind, uint64_t samples) {
        gain.*kind += samples;
        if (!module) return;
        OfModule& part = by_module[module->name];
        part.module = module;
        part.gain.*kind += samples;
    }
};

bool matters(double share) {
    return share >= 0.01;
}

bool matters(const Gain& gain, const StackHealth& stacks) {
    return matters(double(gain.samples()) / double(std::max<uint64_t>(stacks.samples, 1)));
}

template <class Key, class Value>
std::vector<std::pair<Key, Value>> largest_gain_first(const std::map<Key, Value>& map) {
    std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
    sort_rows(entries, std::greater(), [](const auto& entry) { return entry.second.gain; });
    return entries;
}

// The first, and the others that matter.
std::vector<const perfplug_module*> modules_of(const Need& need, const StackHealth& stacks) {
    std::vector<const perfplug_module*> modules;
    for (const auto& [name, part] : largest_gain_first(need.by_module))
        if (modules.empty() || matters(part.gain, stacks)) modules.push_back(part.module);
    return modules;
}

// These rank as would the same share of broken stacks.
void add_gaps(const Diagnosis& diagnosis, const Setup& setup, std::map<Advice, Need>& needs) {
    const auto add = [&](Remedy remedy, double share) {
        const double samples = double(std::max<uint64_t>(diagnosis.stacks.samples, 1));
        if (matters(share))
            needs[{remedy}].add(nullptr, &Gain::broken, uint64_t(std::ceil(share * samples)));
    };
    const Coverage& coverage = diagnosis.coverage;
    const Losses& losses = coverage.losses;
    const double taken = double(std::max<uint64_t>(losses.taken(), 1));
    const double dropped = double(losses.dropped) / taken;
    add(Remedy::lose_fewer, dropped);
    add(Remedy::replace_damaged, double(losses.damaged) / taken);
    add(Remedy::end_cleanly, losses.is_cut_off);
    // Every program has some: the end of each thread, and its calls of the kernel.
    constexpr double usual = 0.05;
    if (coverage.unsampled_share() < usual) return;

    // The time of the lost samples is among it, and has its remedy already.
    const double unexplained = coverage.unsampled_share() - dropped;
    const double in_short_tasks = double(diagnosis.short_tasks_weight) / double(coverage.weight);
    if (setup.excludes_kernel) add(Remedy::sample_kernel, unexplained);
    add(Remedy::sample_short_tasks, std::min(in_short_tasks, unexplained));
}

std::map<Advice, Need> needs_of(const Evidence& evidence) {
    const Diagnosis& diagnosis = evidence.diagnosis;
    const auto module_at = [&](FrameId frame) {
        return frame == PERFPLUG_NO_FRAME ? nullptr : evidence.host.frame(frame).module;
    };
    std::map<Advice, Need> needs;
    for (const Cause& cause : diagnosis.stacks.causes)
        for (const Advice& advice : advise(cause, evidence))
            needs[advice].add(module_at(cause.frame), &Gain::broken, cause.samples);
    for (const Unnamed& unnamed : diagnosis.unnamed)
        if (const std::optional<Advice> advice = advise(unnamed, evidence))
            needs[*advice].add(module_at(unnamed.frame), &Gain::unnamed, unnamed.samples);
    for (const auto& [use, samples] : diagnosis.runtimes.silent_interpreters)
        if (const std::optional<Advice> advice = advise_on_interpreter(use, evidence.setup))
            needs[*advice].add(nullptr, &Gain::unnamed, samples);
    add_gaps(diagnosis, evidence.setup, needs);
    return needs;
}

} // namespace

std::vector<std::string> find_remedies(const Host& host, const Diagnosis& diagnosis,
                                       const Setup& setup) {
    const Evidence evidence{host, diagnosis, setup};
    const StackHealth& stacks = diagnosis.stacks;
    std::vector<std::string> remedies;
    std::optional<size_t> to_record_dumps;
    for (const auto& [advice, need] : largest_gain_first(needs_of(evidence))) {
        const bool is_largest_fault =
            remedies.empty() && need.gain.broken && !stacks.is_trifle(need.gain.broken);
        if (!is_largest_fault && !matters(need.gain, stacks)) continue;
        std::string text = wording(advice, modules_of(need, stacks), evidence);
        // Either mends the same stacks, unless the code is on a stack that no copy holds.
        if (advice.remedy == Remedy::rebuild && to_record_dumps &&
            !diagnosis.runtimes.switch_stacks()) {
            text[0] = char(std::tolower(text[0]));
            remedies[*to_record_dumps] += " Or " + text;
            continue;
        }
        if (advice.remedy == Remedy::record_dumps) to_record_dumps = remedies.size();
        remedies.push_back(std::move(text));
    }
    return remedies;
}

} // namespace perfplug
