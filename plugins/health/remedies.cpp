// SPDX-License-Identifier: MIT
// What to do about each cause that matters.
#include <elf.h>

#include <map>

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
    rebuild,
    rebuild_leaves,
    record_dwarf,
    record_frame_pointers,
    raise_max_stack,
    enlarge_dump,
    give_binaries,
    give_vmlinux,
    add_unwind_tables,
    keep_jit_frames,
    give_kallsyms,
    install_symbols,
    write_jit_map,
    record_bpf,
};

// Empty where the ABI keeps a back chain whatever the flags.
std::string_view frame_pointer_flags(uint32_t machine) {
    if (machine == EM_PPC64 || machine == EM_PPC) return "";
    if (machine == EM_X86_64 || machine == EM_386 || machine == EM_AARCH64)
        return "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer";
    return "-fno-omit-frame-pointer";
}

Remedy remedy_for(const Cause& cause, const Setup& setup) {
    if (cause.verdict == PERFPLUG_MENDED) return Remedy::none;
    const bool by_cfi = cause.method == PERFPLUG_BY_CFI;
    const Remedy walk_otherwise = cause.in_kernel ? Remedy::none
                                  : by_cfi        ? Remedy::record_frame_pointers
                                                  : Remedy::record_dwarf;
    const bool can_rebuild = walk_otherwise == Remedy::record_dwarf && !cause.module.empty() &&
                             !frame_pointer_flags(setup.machine).empty();
    switch (cause.reason) {
    case PERFPLUG_NO_REASON: return Remedy::enable_plugins;
    case PERFPLUG_NO_CHAIN: return Remedy::record_chains;
    case PERFPLUG_NO_FRAME_POINTER: return can_rebuild ? Remedy::rebuild : walk_otherwise;
    case PERFPLUG_FRAMELESS: return can_rebuild ? Remedy::rebuild_leaves : walk_otherwise;
    case PERFPLUG_DEPTH_LIMIT: return Remedy::raise_max_stack;
    case PERFPLUG_SHORT_DUMP:
        return setup.dump_size < largest_dump ? Remedy::enlarge_dump : walk_otherwise;
    case PERFPLUG_NO_BINARY: return cause.in_kernel ? Remedy::give_vmlinux : Remedy::give_binaries;
    case PERFPLUG_NO_CFI: return cause.in_kernel ? Remedy::give_vmlinux : Remedy::add_unwind_tables;
    case PERFPLUG_JIT_CODE: return Remedy::keep_jit_frames;
    default: return walk_otherwise;
    }
}

Remedy remedy_for(const Unnamed& unnamed) {
    if (unnamed.module.empty()) return Remedy::none;
    switch (unnamed.kind) {
    case PERFPLUG_MODULE_KERNEL:
    case PERFPLUG_MODULE_KERNEL_MODULE: return Remedy::give_kallsyms;
    case PERFPLUG_MODULE_JIT: return Remedy::write_jit_map;
    case PERFPLUG_MODULE_BPF: return Remedy::record_bpf;
    default: return unnamed.has_binary ? Remedy::install_symbols : Remedy::give_binaries;
    }
}

std::string wording(Remedy remedy, const std::string& modules, const Setup& setup) {
    const std::string_view flags = frame_pointer_flags(setup.machine);
    switch (remedy) {
    case Remedy::none: break;
    case Remedy::record_chains: return "Record call chains: `perf record -g`.";
    case Remedy::enable_plugins:
        return "Leave the callchain and unwind plugins on. They check stacks from x86-64, arm64 "
               "and powerpc.";
    case Remedy::rebuild:
        return fmt::format("Rebuild {} with {}, or use `perf record --call-graph dwarf`.", modules,
                           flags);
    case Remedy::rebuild_leaves:
        return fmt::format(
            "Use `perf record --call-graph dwarf` to see every caller in {}; {} "
            "only makes the gaps rarer.",
            modules, flags);
    case Remedy::record_dwarf:
        return "Unwind from copies of the stack: `perf record --call-graph dwarf`.";
    case Remedy::record_frame_pointers:
        return "Walk frame pointers instead: `perf record --call-graph fp`.";
    case Remedy::raise_max_stack:
        return fmt::format(
            "Run `sysctl kernel.perf_event_max_stack={}`, and record again.",
            std::min(std::bit_ceil(std::max(setup.deepest, default_max_stack)) * growth,
                     deepest_chain));
    case Remedy::enlarge_dump:
        return fmt::format(
            "Copy more of each stack: `perf record --call-graph dwarf,{}`.",
            setup.dump_size ? std::min(setup.dump_size * growth, largest_dump) : largest_dump);
    case Remedy::give_binaries:
        return fmt::format(
            "Copy the recorded {} to the same path below DIR, and pass `--symfs DIR`.", modules);
    case Remedy::give_vmlinux:
        return "Pass the recorded kernel, with its debug information: `--vmlinux FILE`.";
    case Remedy::add_unwind_tables:
        return fmt::format(
            "Install the debug symbols of {}, or rebuild with "
            "-fasynchronous-unwind-tables.",
            modules);
    case Remedy::keep_jit_frames:
        return "Have the JIT keep frame pointers (Java: -XX:+PreserveFramePointer), and use "
               "`perf record -g`. Its frames are then right, but still can't be checked.";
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

// The samples that one remedy would help, and in which modules.
struct Need {
    Remedy remedy = Remedy::none;
    uint64_t broken = 0, unnamed = 0;
    std::vector<std::string> modules;

    uint64_t samples() const { return std::max(broken, unnamed); }

    void add_module(const std::string& module) {
        if (!module.empty() && std::ranges::find(modules, module) == modules.end())
            modules.push_back(module);
    }

    // "a, b and c", or "a, b, c and 2 more"
    std::string list_modules() const {
        if (modules.empty()) return "code";
        const size_t shown = std::min(modules.size(), most_modules);
        std::string list = module_label(modules[0]);
        for (size_t i = 1; i < shown; ++i)
            list += (i + 1 == modules.size() ? " and " : ", ") + module_label(modules[i]);
        return shown == modules.size()
                   ? list
                   : fmt::format("{} and {} more", list, modules.size() - shown);
    }
};

// Those that mend the most stacks come first.
std::vector<Need> needs_of(const Diagnosis& diagnosis, const Setup& setup) {
    std::map<Remedy, Need> by_remedy;
    for (const Cause& cause : diagnosis.stacks.causes) {
        Need& need = by_remedy[remedy_for(cause, setup)];
        need.broken += cause.samples;
        need.add_module(cause.module);
    }
    for (const Unnamed& unnamed : diagnosis.unnamed) {
        Need& need = by_remedy[remedy_for(unnamed)];
        need.unnamed += unnamed.samples;
        need.add_module(unnamed.module);
    }
    by_remedy.erase(Remedy::none);
    std::vector<Need> needs;
    for (auto& [remedy, need] : by_remedy) needs.emplace_back(std::move(need)).remedy = remedy;
    std::ranges::stable_sort(needs, std::greater(),
                             [](const Need& need) { return std::pair(need.broken, need.unnamed); });
    return needs;
}

} // namespace

std::vector<std::string> find_remedies(const Diagnosis& diagnosis, const Setup& setup) {
    std::vector<std::string> remedies;
    for (const Need& need : needs_of(diagnosis, setup)) {
        const bool is_gravest = remedies.empty() && need.broken;
        if (is_gravest || need.samples() * matters_one_in >= diagnosis.stacks.samples)
            remedies.push_back(wording(need.remedy, need.list_modules(), setup));
    }
    return remedies;
}

} // namespace perfplug
