// SPDX-License-Identifier: MIT
#include "common/advice/diagnosis.h"

#include "common/base/id-table.h"
#include "common/base/sorted.h"
#include "common/plugin/linked-files.h"
#include "common/repair/subchain.h"
#include "common/terminal/fit.h"

namespace perfplug {
namespace {

// A repaired file says why a stack could not be checked, but not where. That is its first frame of
// which the reason holds.
class UncheckedFrames {
public:
    explicit UncheckedFrames(const Host& host) : host_(host) {}

    FrameId operator()(const perfplug_stack& stack) {
        if (stack.method != PERFPLUG_BY_REPAIR || stack.verdict != PERFPLUG_UNCHECKED)
            return PERFPLUG_NO_FRAME;
        for (const FrameId id : frames_of(stack)) {
            const perfplug_frame& frame = host_.frame(id);
            if (!frame.module || frame.context != PERFPLUG_USER) continue;
            const auto [known, is_new] = holds_.try_emplace({frame.place, stack.reason});
            if (is_new) known->second = holds(stack.reason, frame);
            if (known->second) return id;
        }
        return PERFPLUG_NO_FRAME;
    }

private:
    bool holds(int reason, const perfplug_frame& frame) {
        if (is_generated_code(*frame.module)) return reason == PERFPLUG_JIT_CODE;
        uint64_t address = 0;
        const perfplug_binary* binary = host_.binary(frame, address);
        if (!binary) return reason == PERFPLUG_NO_BINARY;
        const BinaryIndex* code = reason == PERFPLUG_NO_CFI ? index_of(binary) : nullptr;
        return code &&
               FrameFacts::at(*code, address, frame.role == PERFPLUG_RETURN_ADDRESS).rule.state ==
                   FrameState::unknown;
    }

    Host host_;
    HashMap<std::pair<uint32_t, int>, bool> holds_; // by place and reason
};

// Which modules lacked symbols, and for how many samples.
std::vector<Unnamed> find_unnamed(const Host& host, const perfplug_profile& profile) {
    struct Nameless {
        FrameId frame;
        Cost cost{};
    };
    std::map<std::string, Nameless> by_module;
    const auto cost_of = [&](FrameId id) -> Cost* {
        if (host.symbol(id, PERFPLUG_NAMES).name) return nullptr;
        const perfplug_module* module = host.frame(id).module;
        return &by_module.try_emplace(module ? module->name : "", Nameless{id}).first->second.cost;
    };
    IdTable<std::optional<Cost*>> by_frame;
    for (const perfplug_tally* tally : tallies_of(profile)) {
        if (is_unsampled(*tally->stack)) continue;
        for (const FrameId id : frames_of(*tally->stack)) {
            std::optional<Cost*>& cost = by_frame[id];
            if (!cost) cost = cost_of(id);
            if (*cost) (*cost)->charge(*tally, false);
        }
    }
    std::vector<Unnamed> modules;
    modules.reserve(by_module.size());
    for (const auto& [name, each] : by_module)
        modules.push_back({name, each.frame, each.cost.total.samples});
    sort_rows(modules, std::greater(), &Unnamed::samples);
    return modules;
}

uint64_t weigh_short_tasks(const perfplug_profile& profile) {
    constexpr uint64_t few_samples = 2;
    HashMap<int32_t, uint64_t> samples; // by thread, real or not: each stands for a period
    for (const perfplug_tally* tally : tallies_of(profile))
        samples[tally->thread->tid] += tally->samples;
    uint64_t weight = 0;
    for (const perfplug_tally* tally : tallies_of(profile))
        if (is_unsampled(*tally->stack) && samples[tally->thread->tid] <= few_samples)
            weight += tally->weight;
    return weight;
}

} // namespace

void Examiner::begin(const perfplug_recording& recording) {
    recording_ = &recording;
    neighbours_.clear();
}

// Stacks that break in JIT code may never show the runtime's own file, and only now can the
// process's maps be asked for.
void Examiner::classify(const perfplug_frame& frame, uint32_t space) {
    if (!frame.module || frame.module->kind != PERFPLUG_MODULE_JIT) return;
    const auto [entry, is_new] = neighbours_.try_emplace(frame.module);
    if (!is_new) return;
    for (const perfplug_mapping* mapping : host_.mappings(space))
        if (is_linked_file(mapping->module)) entry->second.push_back(mapping->module);
}

Diagnosis Examiner::finish(const perfplug_profile& profile, Roots roots) const {
    Diagnosis diagnosis;
    const CountedByTime counted(profile);
    diagnosis.stacks = assess_stacks(host_, counted.profile(), UncheckedFrames(host_));
    diagnosis.coverage = assess_coverage(profile, tallies_of(profile));
    diagnosis.runtimes =
        find_runtimes(host_, counted.profile(), neighbours_, roots == Roots::count);
    diagnosis.unnamed = find_unnamed(host_, counted.profile());
    if (diagnosis.coverage.unsampled.weight)
        diagnosis.short_tasks_weight = weigh_short_tasks(profile);
    diagnosis.remedies = find_remedies(host_, diagnosis, setup_of(host_, *recording_, profile));
    return diagnosis;
}

std::string module_label(std::string_view module) {
    constexpr size_t longest = 28;
    return cut_end(printable(base_name(module)), longest);
}

} // namespace perfplug
