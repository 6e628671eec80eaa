// SPDX-License-Identifier: MIT
// Which runtimes the recorded processes ran, and how their stacks fared.
#include "common/advice/diagnosis.h"
#include "common/base/id-table.h"
#include "common/base/sorted.h"
#include "common/plugin/linked-files.h"
#include "common/repair/subchain.h"

namespace perfplug {
namespace {

struct FrameRuntime {
    RuntimeInUse use;
    bool is_known = false, is_generated = false, is_interpreter = false, is_in_language = false;
};

bool generates_code(const Runtime* runtime) {
    return runtime && (runtime->jit_frame || !runtime->to_name_jit_code.empty());
}

const Runtime* runtime_with(std::string_view Runtime::*member, std::string_view value) {
    const auto found = std::ranges::find(all_runtimes(), value, member);
    return found == all_runtimes().end() ? nullptr : *found;
}

class RuntimeCensus {
public:
    RuntimeCensus(const Host& host, const Neighbours& neighbours, bool finds_roots)
        : host_(host), neighbours_(neighbours), finds_roots_(finds_roots) {}

    void add(const perfplug_tally& tally) {
        Process& process = processes_[tally.thread->pid];
        const Runtime* interpreter = nullptr;
        const perfplug_module* jit_module = nullptr;
        for (const FrameId id : frames_of(*tally.stack)) {
            if (is_plain_.peek(id)) continue;
            const FrameRuntime& facts = facts_of(id);
            is_plain_[id] = !facts.use.runtime && !facts.is_generated && !facts.is_in_language;
            if (facts.use.runtime) process.add(facts.use);
            if (facts.is_generated) process.jit_modules.insert(jit_module = host_.frame(id).module);
            // A trampoline shows that the option is on, even if the stack breaks right after it.
            if (facts.is_generated && facts.use.runtime && !facts.use.runtime->interpreter.empty())
                process.shows_interpreted = true;
            if (facts.is_in_language) process.shows_interpreted = true;
            if (facts.is_interpreter) interpreter = facts.use.runtime;
        }
        if (interpreter) process.interpreted[interpreter] += tally.samples;
        if (interpreter && jit_module) process.shows_interpreted = true;
        process.share.samples += tally.samples;
        if (is_trusted(*tally.stack)) process.share.trusted += tally.samples;
        if (is_trusted(*tally.stack) || ends_at_root(*tally.stack))
            process.share.rooted += tally.samples;
    }

    Runtimes finish() {
        for (auto& [pid, process] : processes_) find_generator(process);
        for (const Runtime* runtime : all_runtimes()) add_share(runtime);
        add_share(nullptr);
        sort_rows(result_.shares, std::greater(), &RuntimeShare::samples);
        return std::move(result_);
    }

private:
    struct Process {
        RuntimeShare share;
        std::map<const Runtime*, const perfplug_binary*> runtimes;
        std::set<const perfplug_module*> jit_modules;
        std::map<const Runtime*, uint64_t> interpreted; // samples
        RuntimeInUse latest;
        bool shows_interpreted = false; // if not yet while it starts

        void add(const RuntimeInUse& use) {
            if (use.runtime == latest.runtime && use.binary == latest.binary) return;
            latest = use;
            const perfplug_binary*& binary = runtimes[use.runtime];
            if (!binary) binary = use.binary;
        }
    };

    void find_generator(Process& process) {
        const auto has_its_file = [](const auto& entry) {
            return generates_code(entry.first) && entry.second;
        };
        for (const perfplug_module* module : process.jit_modules)
            if (const auto files = neighbours_.find(module);
                files != neighbours_.end() && std::ranges::none_of(process.runtimes, has_its_file))
                for (const perfplug_module* file : files->second)
                    if (const RuntimeInUse use = runtime_of(*file); generates_code(use.runtime))
                        process.add(use);
    }

    bool lacks_launcher(const Runtime& runtime, const perfplug_module* jit_module) const {
        const auto files = neighbours_.find(jit_module);
        return !runtime.launcher.empty() && files != neighbours_.end() &&
               std::ranges::none_of(files->second, [&](const perfplug_module* file) {
                   return base_name(file->name) == runtime.launcher;
               });
    }

    void add_share(const Runtime* runtime) {
        RuntimeShare sum{.runtime = runtime};
        for (auto& [pid, process] : processes_) {
            if (runtime ? !process.runtimes.contains(runtime) : !process.runtimes.empty()) continue;
            sum.samples += process.share.samples;
            sum.trusted += process.share.trusted;
            sum.rooted += process.share.rooted;
            if (!runtime) continue;
            const perfplug_binary* binary = process.runtimes[runtime];
            if (const uint64_t samples = process.interpreted[runtime];
                samples && !process.shows_interpreted) {
                sum.only_c_frames += samples;
                result_.silent_interpreters.push_back({{runtime, binary}, samples});
            }
            for (const perfplug_module* module : process.jit_modules)
                if (RuntimeInUse& use = result_.by_module[module->name];
                    !use.runtime && generates_code(runtime))
                    use = {runtime, binary, use.has_map, lacks_launcher(*runtime, module)};
        }
        if (sum.samples) result_.shares.push_back(sum);
    }

    RuntimeInUse runtime_of(const perfplug_module& module) {
        const auto [known, is_new] = by_module_id_.try_emplace(module.id);
        if (const perfplug_binary* binary = is_new ? host_.binary(module) : nullptr)
            if (const Runtime* runtime = runtime_in(ElfView(binary->elf)))
                result_.by_module[module.name] = known->second = {runtime, binary};
        return known->second;
    }

    const FrameRuntime& facts_of(FrameId id) {
        FrameRuntime& facts = by_frame_[id];
        if (std::exchange(facts.is_known, true)) return facts;
        const perfplug_frame& frame = host_.frame(id);
        if (!frame.module || frame.context != PERFPLUG_USER) return facts;
        facts.is_in_language = frame.module->kind == PERFPLUG_MODULE_LANGUAGE;
        if (facts.is_in_language) {
            facts.use.runtime = runtime_with(&Runtime::language_module, frame.module->name);
            return facts;
        }
        const char* name = host_.symbol(id, PERFPLUG_NAMES).linkage_name;
        facts.is_generated = is_generated_code(*frame.module);
        facts.use = facts.is_generated ? RuntimeInUse{runtime_owning(name ? name : "")}
                                       : runtime_of(*frame.module);
        // Without the binary, the names that the recording has must tell.
        if (!facts.use.runtime && name && *name)
            facts.use.runtime = runtime_with(&Runtime::interpreter, name);
        if (facts.is_generated && name) result_.by_module[frame.module->name].has_map = true;
        facts.is_interpreter =
            facts.use.runtime && name && *name && facts.use.runtime->interpreter == name;
        return facts;
    }

    bool ends_at_root(const perfplug_stack& stack) {
        if (!finds_roots_ || stack.count == 0) return false;
        const perfplug_frame& last = host_.frame(stack.frames[stack.count - 1]);
        if (!last.module || is_generated_code(*last.module)) return false;
        const auto [known, is_new] = is_root_.try_emplace(last.place);
        uint64_t address = 0;
        if (const BinaryIndex* code = is_new ? index_of(host_.binary(last, address)) : nullptr)
            known->second =
                FrameFacts::at(*code, address, last.role == PERFPLUG_RETURN_ADDRESS).is_root;
        return known->second;
    }

    Host host_;
    const Neighbours& neighbours_;
    bool finds_roots_;
    Runtimes result_;
    IdTable<FrameRuntime> by_frame_;
    IdTable<uint8_t> is_plain_; // as most frames are, in a table that stays in the cache
    HashMap<uint32_t, RuntimeInUse> by_module_id_;
    HashMap<uint32_t, bool> is_root_; // by place
    std::map<int32_t, Process> processes_;
};

} // namespace

Runtimes find_runtimes(const Host& host, const perfplug_profile& profile,
                       const Neighbours& neighbours, bool finds_roots) {
    RuntimeCensus census(host, neighbours, finds_roots);
    for (const perfplug_tally* tally : tallies_of(profile))
        if (!is_unsampled(*tally->stack)) census.add(*tally);
    return census.finish();
}

std::vector<std::string_view> find_unseen_languages(
    const Host& host, const perfplug_profile& profile,
    const std::set<const perfplug_module*>& modules) {
    const auto may_have_interpreter = [&](const perfplug_module* module) {
        if (!is_linked_file(module)) return false;
        const BinaryIndex* index = index_of(host.binary(*module));
        return !index || (index->runtime() && !index->runtime()->interpreter.empty());
    };
    if (std::ranges::none_of(modules, may_have_interpreter)) return {};
    uint64_t samples = 0;
    for (const perfplug_tally* tally : tallies_of(profile)) samples += tally->samples;
    std::vector<std::string_view> names;
    for (const RuntimeShare& share : find_runtimes(host, profile, {}, false).shares)
        if (100 * share.only_c_frames > samples) names.push_back(share.runtime->name);
    return names;
}

} // namespace perfplug
