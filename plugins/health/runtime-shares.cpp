// SPDX-License-Identifier: MIT
// Which runtimes the recorded processes ran, and how their stacks fared.
#include <set>

#include "arch/arch-list.h"
#include "common/entries/entries.h"
#include "common/plugin/linked-files.h"
#include "plugins/health/diagnosis.h"

namespace perfplug {
namespace {

struct FrameFacts {
    const Runtime* runtime = nullptr;
    bool is_known = false, is_generated = false, is_interpreter = false;
};

class RuntimeCensus {
public:
    RuntimeCensus(const Host& host, Runtimes& result) : host_(host), result_(result) {}

    void add(const perfplug_tally& tally) {
        Process& process = processes_[tally.thread->pid];
        const Runtime* interpreter = nullptr;
        bool has_generated_code = false;
        for (const FrameId id : frames_of(*tally.stack)) {
            const FrameFacts& facts = facts_of(id);
            if (facts.runtime && facts.runtime != process.latest)
                process.runtimes.insert(process.latest = facts.runtime);
            if (facts.is_generated) process.jit_modules.insert(host_.frame(id).module);
            if (facts.is_interpreter) interpreter = facts.runtime;
            has_generated_code = has_generated_code || facts.is_generated;
        }
        if (interpreter) process.interpreted[interpreter] += tally.samples;
        if (interpreter && has_generated_code) process.shows_interpreted = true;
        const bool is_trusted = tally.stack->verdict <= PERFPLUG_MENDED;
        process.share.samples += tally.samples;
        if (is_trusted) process.share.trusted += tally.samples;
        if (is_trusted || ends_at_root(*tally.stack)) process.share.rooted += tally.samples;
    }

    void finish() {
        std::vector<const Runtime*> order(all_runtimes().begin(), all_runtimes().end());
        order.push_back(nullptr);
        for (const Runtime* runtime : order) {
            RuntimeShare sum{.runtime = runtime};
            for (auto& [pid, process] : processes_) {
                if (runtime ? !process.runtimes.contains(runtime) : !process.runtimes.empty())
                    continue;
                sum.samples += process.share.samples;
                sum.trusted += process.share.trusted;
                sum.rooted += process.share.rooted;
                if (!process.shows_interpreted) sum.only_c_frames += process.interpreted[runtime];
                if (runtime && runtime->jit_frame)
                    for (const perfplug_module* module : process.jit_modules)
                        result_.by_module.try_emplace(module->name, runtime);
            }
            if (sum.samples) result_.shares.push_back(sum);
        }
        std::ranges::stable_sort(result_.shares, std::greater(), &RuntimeShare::samples);
    }

private:
    struct Process {
        RuntimeShare share;
        std::set<const Runtime*> runtimes;
        std::set<const perfplug_module*> jit_modules;
        std::map<const Runtime*, uint64_t> interpreted; // samples
        const Runtime* latest = nullptr;
        bool shows_interpreted = false; // if not yet while it starts
    };

    const Runtime* runtime_of(const perfplug_module& module) {
        const auto [known, is_new] = by_module_id_.try_emplace(module.id);
        if (const perfplug_binary* binary = is_new ? host_.binary(module) : nullptr)
            if ((known->second = runtime_in(ElfView(binary->elf))))
                result_.by_module[module.name] = known->second;
        return known->second;
    }

    const FrameFacts& facts_of(FrameId id) {
        FrameFacts& facts = by_frame_[id];
        if (std::exchange(facts.is_known, true)) return facts;
        const perfplug_frame& frame = host_.frame(id);
        if (!frame.module || frame.context != PERFPLUG_USER) return facts;
        const char* name = host_.symbol(id, PERFPLUG_NAMES).linkage_name;
        facts.is_generated = is_generated_code(*frame.module);
        facts.runtime =
            facts.is_generated ? runtime_owning(name ? name : "") : runtime_of(*frame.module);
        facts.is_interpreter = facts.runtime && name && *name && facts.runtime->interpreter == name;
        return facts;
    }

    bool ends_at_root(const perfplug_stack& stack) {
        if (stack.count == 0) return false;
        const perfplug_frame& last = host_.frame(stack.frames[stack.count - 1]);
        if (!last.module || is_generated_code(*last.module)) return false;
        const auto [known, is_new] = is_root_.try_emplace(last.place);
        uint64_t address = 0;
        if (Code* code = is_new ? codes_.of(host_.binary(last, address)) : nullptr)
            known->second = Entry::at(*code, address, last.role == PERFPLUG_RETURN_ADDRESS).is_root;
        return known->second;
    }

    Host host_;
    Runtimes& result_;
    CodeCache codes_{host_, arch_for};
    IdTable<FrameFacts> by_frame_;
    HashMap<uint32_t, const Runtime*> by_module_id_;
    HashMap<uint32_t, bool> is_root_; // by place
    std::map<int32_t, Process> processes_;
};

} // namespace

Runtimes find_runtimes(const Host& host, const perfplug_profile& profile) {
    Runtimes runtimes;
    RuntimeCensus census(host, runtimes);
    for (const perfplug_tally* tally : tallies_of(profile))
        if (!is_unsampled(*tally->stack)) census.add(*tally);
    census.finish();
    return runtimes;
}

} // namespace perfplug
