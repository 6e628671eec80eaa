// SPDX-License-Identifier: MIT
// What to do about each cause that matters.
#include <fmt/ranges.h>

#include <map>

#include "common/code/arch.h"
#include "common/plugin/linked-files.h"
#include "plugins/health/diagnosis.h"

namespace perfplug {
namespace {

constexpr uint64_t matters_one_in = 100;
constexpr size_t most_modules = 3;
constexpr uint32_t growth = 4;
constexpr uint32_t largest_dump = 65528; // that perf record accepts
constexpr uint32_t deepest_chain = 8000; // that fits a record of 64 KiB
constexpr uint32_t default_max_stack = 127;

enum class Remedy {
    none,
    record_chains,
    enable_plugins,
    leave_perf,
    repair_again,
    rebuild,
    record_dwarf,
    record_frame_pointers,
    rebuild_for_depth,
    pass_absent_page,
    lengthen_trace,
    mend_cfi,
    remove_return_probe,
    stop_deferring,
    see_interpreted,
    raise_max_stack,
    enlarge_dump,
    give_binaries,
    give_vdso,
    give_vmlinux,
    add_unwind_tables,
    keep_jit_frames,
    give_kallsyms,
    install_symbols,
    write_jit_map,
    record_bpf,
};

Remedy way_to_get(std::string_view module, uint32_t kind) {
    if (module.empty() || kind == PERFPLUG_MODULE_BPF) return Remedy::none;
    if (kind == PERFPLUG_MODULE_KERNEL) return Remedy::give_vmlinux;
    return module.starts_with("[vdso") ? Remedy::give_vdso : Remedy::give_binaries;
}

bool is_user_code(const Cause& cause) {
    return cause.module_kind == PERFPLUG_MODULE_USER || cause.module_kind == PERFPLUG_MODULE_JIT;
}

bool can_rebuild(const Cause& cause) {
    return cause.module_kind == PERFPLUG_MODULE_USER && cause.module.starts_with('/') &&
           !is_jitted_file(cause.module);
}

// For a fault of the walk itself. Each way of recording is advised only for faults that it doesn't
// have, so that no advice leads back to where the user started.
Remedy for_walk(const Cause& cause, const Setup& setup) {
    if (!is_user_code(cause)) return Remedy::none;
    if (cause.method == PERFPLUG_BY_CFI || setup.was_unwound) {
        if (cause.reason == PERFPLUG_STACK_SWITCH) return Remedy::record_frame_pointers;
        if (cause.reason == PERFPLUG_SHORT_DUMP) return Remedy::rebuild_for_depth;
        return cause.reason == PERFPLUG_UNREADABLE && can_rebuild(cause) ? Remedy::mend_cfi
                                                                         : Remedy::none;
    }
    if (cause.reason == PERFPLUG_STACK_SWITCH) return Remedy::none;
    return cause.reason == PERFPLUG_NO_FRAME_POINTER && can_rebuild(cause) && setup.arch &&
                   !setup.arch->frame_pointer_flags.empty()
               ? Remedy::rebuild
               : Remedy::record_dwarf;
}

Remedy remedy_for(const Cause& cause, const Setup& setup) {
    if (cause.verdict == PERFPLUG_MENDED) return Remedy::none;
    const bool is_final = setup.is_repaired; // no file or plugin changes a verdict any more
    switch (cause.reason) {
    case PERFPLUG_NO_REASON:
        return is_final ? Remedy::repair_again : setup.arch ? Remedy::enable_plugins : Remedy::none;
    case PERFPLUG_NO_CHAIN:
        if (!setup.has_unused_dumps) return Remedy::record_chains;
        return setup.host_has_dumps ? Remedy::enable_plugins : Remedy::leave_perf;
    case PERFPLUG_DEPTH_LIMIT:
        if (cause.method == PERFPLUG_BY_TRACE) return Remedy::lengthen_trace;
        return cause.method == PERFPLUG_BY_BRANCH_STACK ? Remedy::record_dwarf
                                                        : Remedy::raise_max_stack;
    case PERFPLUG_SHORT_DUMP:
        return setup.dump_size < largest_dump ? Remedy::enlarge_dump : for_walk(cause, setup);
    case PERFPLUG_ABSENT_PAGE: return Remedy::pass_absent_page;
    case PERFPLUG_NO_BINARY:
        return is_final ? Remedy::repair_again : way_to_get(cause.module, cause.module_kind);
    case PERFPLUG_NO_CFI:
        if (is_final) return Remedy::repair_again;
        return cause.module_kind == PERFPLUG_MODULE_KERNEL ? Remedy::give_vmlinux
                                                           : Remedy::add_unwind_tables;
    case PERFPLUG_JIT_CODE: return Remedy::keep_jit_frames;
    case PERFPLUG_RETURN_PROBE: return Remedy::remove_return_probe;
    case PERFPLUG_NOT_JOINED: return Remedy::stop_deferring;
    default: return for_walk(cause, setup);
    }
}

Remedy remedy_for(const Unnamed& unnamed) {
    if (unnamed.module.empty() || unnamed.module == return_probe_module) return Remedy::none;
    switch (unnamed.kind) {
    case PERFPLUG_MODULE_KERNEL:
    case PERFPLUG_MODULE_KERNEL_MODULE: return Remedy::give_kallsyms;
    case PERFPLUG_MODULE_JIT: return Remedy::write_jit_map;
    case PERFPLUG_MODULE_BPF: return Remedy::record_bpf;
    default:
        return unnamed.has_binary ? Remedy::install_symbols
                                  : way_to_get(unnamed.module, unnamed.kind);
    }
}

// The runtime's own words for a remedy, or "".
std::string_view runtimes_words(Remedy remedy, const Runtime* runtime) {
    if (!runtime) return "";
    switch (remedy) {
    // The flag of a runtime with a JIT does nothing for the runtime's own binary.
    case Remedy::rebuild: return runtime->jit_frame ? "" : runtime->to_keep_frames;
    case Remedy::keep_jit_frames: return runtime->to_keep_frames;
    case Remedy::write_jit_map: return runtime->to_name_jit_code;
    case Remedy::see_interpreted: return runtime->to_see_interpreted;
    default: return "";
    }
}

struct Advice {
    Remedy remedy = Remedy::none;
    std::string_view runtime; // its name, if the advice is for one alone
    std::string_view words;   // the runtime's

    Advice(Remedy kind, const Runtime* of) : remedy(kind), words(runtimes_words(kind, of)) {
        if (of && (!words.empty() || kind == Remedy::see_interpreted)) runtime = of->name;
    }
    auto operator<=>(const Advice&) const = default;
};

std::string runtimes_wording(const Advice& advice, const Setup& setup) {
    if (advice.remedy == Remedy::rebuild)
        return fmt::format("{}{}.", advice.words,
                           setup.switches_stacks ? "" : ", or record with `perfplug record`");
    std::string how =
        advice.words.empty()
            ? ""
            : fmt::format("{}; `perfplug record -- COMMAND` sees to that.", advice.words);
    if (advice.remedy != Remedy::see_interpreted) return how;
    return fmt::format("{} shows only its interpreter's C frames{}{}", advice.runtime,
                       how.empty() ? ", and has no way to show perf its own." : ". ", how);
}

std::string wording(Remedy remedy, const std::string& modules, const Setup& setup) {
    switch (remedy) {
    case Remedy::none:
    case Remedy::see_interpreted: break;
    case Remedy::record_chains:
        return "Record call chains: `perfplug record`, or `perf record -g`.";
    case Remedy::enable_plugins: return "Leave the callchain and unwind plugins on.";
    case Remedy::leave_perf:
        return "Run the perfplug program itself: perf gives a dlfilter no stacks to unwind.";
    case Remedy::repair_again:
        return "This file is repaired already, and its verdicts are final. Supply the binaries or "
               "debug symbols that were lacking, and then repair the original or record again.";
    case Remedy::rebuild:
        return fmt::format("Rebuild {} with `{}`{}.", modules, setup.arch->frame_pointer_flags,
                           setup.switches_stacks
                               ? ""
                               : ", or use `perfplug record` or `perf record --call-graph dwarf`");
    case Remedy::record_dwarf:
        return "Unwind from copies of the stack: `perfplug record`, or `perf record --call-graph "
               "dwarf`.";
    case Remedy::record_frame_pointers:
        return "A copy holds one stack alone. Frame pointers lead on to the next, through code "
               "that keeps them: `perf record --call-graph fp`.";
    case Remedy::rebuild_for_depth:
        return "No copy can hold these stacks. Rebuild with frame pointers, and use `perf record "
               "--call-graph fp`.";
    case Remedy::pass_absent_page:
        return "The kernel can't copy past a page that a large local buffer leaves untouched. Use "
               "`perf record --call-graph fp` on code with frame pointers, or rebuild with "
               "`-ftrivial-auto-var-init=zero`.";
    case Remedy::lengthen_trace: return "Have perf make longer chains: `--itrace=g1024`.";
    case Remedy::mend_cfi:
        return fmt::format("Correct the CFI of {}; `perfplug explain` shows it.", modules);
    case Remedy::remove_return_probe:
        return "Sample while no return probe (uretprobe) is set: `perf probe --list` shows them.";
    case Remedy::stop_deferring:
        return "Record with plain `-g`, which doesn't defer, or with larger buffers (`-m`).";
    case Remedy::raise_max_stack:
        return fmt::format(
            "Run `sysctl kernel.perf_event_max_stack={}`, and record again.",
            std::min(std::bit_ceil(std::max(setup.deepest, default_max_stack)) * growth,
                     deepest_chain));
    case Remedy::enlarge_dump:
        return fmt::format(
            "Copy more of each stack: {} --call-graph dwarf,{}`.",
            setup.is_repaired ? "`perfplug record" : "`perfplug record`, or `perf record",
            setup.dump_size ? std::min(setup.dump_size * growth, largest_dump) : largest_dump);
    case Remedy::give_binaries:
        return fmt::format(
            "Get {} from the recorded machine: unpack its `perf archive` in ~/.debug, or pass "
            "`--symfs DIR` with a copy of its tree.",
            modules);
    case Remedy::give_vdso:
        return "Get the vDSO from the recorded machine: unpack its `perf archive` in ~/.debug "
               "(with `--symfs DIR`, in DIR/.debug).";
    case Remedy::give_vmlinux:
        return "Pass the recorded kernel, with its debug information: `--vmlinux FILE`.";
    case Remedy::add_unwind_tables:
        return fmt::format(
            "Install the debug symbols of {}, or rebuild with "
            "`-fasynchronous-unwind-tables`.",
            modules);
    case Remedy::keep_jit_frames:
        return "Have the JIT keep frame pointers (Java: -XX:+PreserveFramePointer), or write a "
               "jitdump for `perf inject --jit`.";
    case Remedy::give_kallsyms:
        return "Save /proc/kallsyms as root on the recorded machine, and pass `--kallsyms FILE`.";
    case Remedy::install_symbols:
        return fmt::format("Install the debug symbols of {}, or set DEBUGINFOD_URLS.", modules);
    case Remedy::write_jit_map:
        return "Have the JIT write /tmp/perf-PID.map (Node.js: --perf-basic-prof; Java: "
               "`jcmd PID Compiler.perfmap`).";
    case Remedy::record_bpf: return "Record as root and without --no-bpf-event, to name BPF code.";
    }
    return "";
}

bool matters(uint64_t samples, const StackHealth& stacks) {
    return samples * matters_one_in >= stacks.samples;
}

// Frame pointers would break many stacks that a copy gets right, which a few can't be worth.
bool gives_up_copies(Remedy remedy) {
    return remedy == Remedy::record_frame_pointers || remedy == Remedy::rebuild_for_depth ||
           remedy == Remedy::pass_absent_page;
}

// The samples whose stacks a remedy would mend, and those in which it would name frames.
struct Gain {
    uint64_t broken = 0, unnamed = 0;

    uint64_t samples() const { return std::max(broken, unnamed); }
    auto operator<=>(const Gain&) const = default;
};

struct Need {
    Gain gain;
    std::map<std::string, Gain> by_module;

    void add(const std::string& module, uint64_t Gain::*kind, uint64_t samples) {
        gain.*kind += samples;
        if (!module.empty()) by_module[module].*kind += samples;
    }
};

template <class Key, class Value, class Rank>
std::vector<std::pair<Key, Value>> largest_first(const std::map<Key, Value>& map, Rank rank) {
    std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
    std::ranges::stable_sort(entries, std::greater(),
                             [&](const auto& entry) { return std::invoke(rank, entry.second); });
    return entries;
}

// The first module and the others that matter: "a, b and c", or "a, b, c and 2 more".
std::string list_modules(const Need& need, const StackHealth& stacks) {
    std::vector<std::string> names;
    for (const auto& [module, gain] : largest_first(need.by_module, std::identity()))
        if (names.empty() || matters(gain.samples(), stacks)) names.push_back(module_label(module));
    if (names.size() > most_modules) {
        names[most_modules] = fmt::format("{} more", names.size() - most_modules);
        names.resize(most_modules + 1);
    }
    if (names.size() < 2) return names.empty() ? "the code" : names[0];
    return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::map<Advice, Need> needs_of(const Diagnosis& diagnosis, const Setup& setup) {
    const Runtimes& runtimes = diagnosis.runtimes;
    std::map<Advice, Need> needs;
    for (const Cause& cause : diagnosis.stacks.causes) {
        const Runtime* runtime = runtimes.of(cause.module);
        needs[{remedy_for(cause, setup), runtime}].add(cause.module, &Gain::broken, cause.samples);
    }
    for (const Unnamed& unnamed : diagnosis.unnamed)
        needs[{remedy_for(unnamed), runtimes.of(unnamed.module)}].add(
            unnamed.module, &Gain::unnamed, unnamed.samples);
    for (const RuntimeShare& share : runtimes.shares)
        if (share.only_c_frames)
            needs[{Remedy::see_interpreted, share.runtime}].add("", &Gain::unnamed,
                                                                share.only_c_frames);
    needs.erase({Remedy::none, nullptr});
    return needs;
}

} // namespace

std::vector<std::string> find_remedies(const Diagnosis& diagnosis, const Setup& setup) {
    const StackHealth& stacks = diagnosis.stacks;
    std::vector<std::pair<Advice, Need>> chosen;
    for (const auto& [advice, need] : largest_first(needs_of(diagnosis, setup), &Need::gain))
        if ((chosen.empty() && !stacks.is_trifle(need.gain.broken) &&
             !gives_up_copies(advice.remedy)) ||
            matters(need.gain.samples(), stacks))
            chosen.emplace_back(advice, need);
    // The advice to rebuild offers copies of the stack too, where they would help.
    const bool advises_rebuild = std::ranges::any_of(
        chosen, [](const auto& entry) { return entry.first.remedy == Remedy::rebuild; });
    std::vector<std::string> remedies;
    for (const auto& [advice, need] : chosen)
        if (advice.remedy != Remedy::record_dwarf || !advises_rebuild)
            remedies.push_back(advice.runtime.empty()
                                   ? wording(advice.remedy, list_modules(need, stacks), setup)
                                   : runtimes_wording(advice, setup));
    return remedies;
}

} // namespace perfplug
