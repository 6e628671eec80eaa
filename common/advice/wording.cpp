// SPDX-License-Identifier: MIT
// Each remedy in words. What the user would type stands in backticks.
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>

#include "common/advice/advice.h"
#include "common/advice/distribution.h"
#include "common/base/text.h"
#include "common/terminal/fit.h"
#include "config.h"

namespace perfplug {
namespace {

using Modules = std::span<const perfplug_module* const>;

constexpr size_t most_listed = 3;
constexpr uint32_t growth = 4;
constexpr std::string_view only_in_part =
    " That mends only a part: built-in functions and the garbage collector run on another stack "
    "than their callers, and a copy holds one.";

// "a, b and c", or "a, b, c and 2 more".
std::string listed(std::vector<std::string> names) {
    if (names.size() > most_listed) {
        names[most_listed] = fmt::format("{} more", names.size() - most_listed);
        names.resize(most_listed + 1);
    }
    if (names.size() < 2) return names.empty() ? "the code" : names[0];
    return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

// A backtick in a name would start what the user is to type.
void add_once(std::vector<std::string>& names, std::string name) {
    absl::StrReplaceAll({{"`", "\\x60"}}, &name);
    if (!name.empty() && !std::ranges::count(names, name)) names.push_back(std::move(name));
}

#ifdef HAVE_LIBDEBUGINFOD
constexpr bool has_debuginfod = true;
#else
constexpr bool has_debuginfod = false;
#endif

// Not if it has been asked in vain.
bool can_ask(std::string_view server) {
    const char* asked = std::getenv("DEBUGINFOD_URLS");
    return has_debuginfod &&
           (!asked || std::string_view(asked).find(server) == std::string_view::npos);
}

class RemedyWording {
public:
    RemedyWording(const Advice& advice, Modules modules, const Evidence& evidence)
        : advice_(advice), modules_(modules), evidence_(evidence), setup_(evidence.setup) {}

    std::string text() const {
        switch (advice_.remedy) {
        case Remedy::record_chains:
            return setup_.is_by_perfplug()
                       ? "Record again, without the option that leaves call chains out."
                       : fmt::format("Record call chains: `perfplug record`, or {}.",
                                     perf_record("-g"));
        case Remedy::record_dumps: return record_dumps();
        case Remedy::record_both:
            return fmt::format(
                "Use {}: where a copy of the stack ends, it goes on along frame pointers.",
                own_sampler());
        case Remedy::enlarge_dump: return enlarge_dump();
        case Remedy::copy_long_stacks:
            return fmt::format(
                "Use {} as root, and without `--no-bpf`: it then copies up to 1 MiB of a stack, "
                "also past untouched pages.",
                own_sampler());
        case Remedy::raise_max_stack: return raise_max_stack();
        case Remedy::lengthen_trace: return "Have perf make longer chains: `--itrace=g1024`.";
        case Remedy::remove_return_probe:
            return "Sample while no return probe (uretprobe) is set: `perf probe --list` shows "
                   "them.";
        case Remedy::stop_deferring:
            return "Record with plain `-g`, which doesn't defer, or with larger buffers (`-m`).";
        case Remedy::record_bpf:
            return setup_.mentions(" --no-bpf-event ")
                       ? "Record without --no-bpf-event, to name BPF code."
                       : "Record as root, to name BPF code.";
        case Remedy::enable_plugins:
            return "Leave the callchain and unwind plugins on." + then_judge_again();
        case Remedy::leave_perf:
            return "Run the perfplug program itself: perf gives a dlfilter no stacks to unwind.";
        case Remedy::judge_again: return judge_again();

        case Remedy::lose_fewer:
            return fmt::format("Samples were lost: record {}.", setup_.pace.without_overflow());
        case Remedy::replace_damaged:
            return "The recording is damaged: get a whole copy of it, or record again.";
        case Remedy::end_cleanly:
            return "Let the recorder finish its file: end it with Ctrl-C or SIGTERM, and wait for "
                   "it.";
        case Remedy::sample_kernel:
            return "Time in the kernel is [unsampled], since only user mode was sampled. Record as "
                   "root, or after `sysctl kernel.perf_event_paranoid=1`, and without `:u`.";
        case Remedy::sample_short_tasks:
            return fmt::format(
                "Tasks that end before their first sample are [unsampled]. Record with a higher "
                "`-F`{}.",
                setup_.is_system_wide ? "" : ", or as root with `-a`");

        case Remedy::rebuild: return rebuild();
        case Remedy::touch_buffers:
            return fmt::format(
                "The kernel's copy stops at a page that a large local buffer leaves untouched. "
                "Rebuild {} with `-ftrivial-auto-var-init=zero`{}.",
                names(), setup_.has_long_stacks() ? "" : ", or use `perfplug record` as root");
        case Remedy::add_unwind_tables:
            return fmt::format("Rebuild {} with `-fasynchronous-unwind-tables`.", names());
        case Remedy::add_cfi:
            return fmt::format(
                "No CFI describes the frame of {}. Give that assembly `.cfi` directives.",
                culprits());
        case Remedy::check_cfi:
            return fmt::format(
                "The CFI of {} led nowhere; `perfplug explain` shows it. If gdb's backtrace gets "
                "past there, the fault is perfplug's: please report it.",
                culprits());

        case Remedy::run_with: return advice_.words;
        case Remedy::read_runtime:
            return "Record for longer: a program's first and last moments can't be read, nor code "
                   "that its JIT soon threw away. A plain user may read only some processes, and "
                   "root any.";
        case Remedy::copy_in_interrupt:
            return "Record as root, and without `--no-bpf`: an interpreter's frames are then "
                   "copied in the interrupt, and are exact.";
        case Remedy::keep_jit_frames:
            return "This JIT is not one that perfplug knows. If it has an option to keep frame "
                   "pointers, or to write a jitdump for `perf inject --jit`, set that.";
        case Remedy::write_jit_map:
            return "If this JIT has an option to write /tmp/perf-PID.map, set it to name its code.";
        case Remedy::give_jit_map: return give_jit_map();

        case Remedy::fetch_binaries:
            return to_supply(
                "Get {} from the recorded machine: unpack its `perf archive` in ~/.debug, "
                "or pass `--symfs DIR` with a copy of its tree.");
        case Remedy::fill_symfs:
            return to_supply(
                "Put the recorded build of {} below the folder of `--symfs`, at the "
                "recorded path.");
        case Remedy::find_binaries:
            return to_supply(
                "The recorded path no longer has {}. Pass `--search-path DIR` with the "
                "folder of a copy, or with the image of its container.");
        case Remedy::restore_binaries:
            return to_supply(
                "Another build has replaced {}, or it is damaged. Record again, or pass "
                "`--search-path DIR` with the folder of the recorded build.");
        case Remedy::permit_binaries: return to_supply("Run perfplug as a user who may read {}.");
        case Remedy::keep_binaries:
            return fmt::format(
                "The recorder could not read {}. Keep that in place until the recording ends, or "
                "give `perfplug record` a copy with `--search-path DIR`.",
                names());
        case Remedy::give_vdso: return give_vdso();
        case Remedy::give_vmlinux: return give_vmlinux();
        case Remedy::give_kallsyms: return give_kallsyms();
        case Remedy::install_symbols: return install_symbols();
        case Remedy::give_debug_file: return give_debug_file();
        case Remedy::keep_symbols:
            return fmt::format(
                "Pass `--search-path DIR` with the folder of an unstripped {}, or build without "
                "stripping.",
                names());
        }
        return "";
    }

private:
    std::string names() const {
        std::vector<std::string> names;
        for (const perfplug_module* module : modules_) add_once(names, module_label(module->name));
        return listed(names);
    }

    // "f and g in app", by the causes for which this is the advice.
    std::string culprits() const {
        constexpr size_t longest_function = 44;
        std::vector<std::string> functions;
        for (const Cause& cause : evidence_.diagnosis.stacks.causes)
            if (cause.names_functions() && std::ranges::count(advise(cause, evidence_), advice_))
                add_once(functions,
                         cut_end(printable(cause.culprits[0].function), longest_function));
        return fmt::format("{} in {}", functions.empty() ? "a function" : listed(functions),
                           names());
    }

    // Recent kernels refuse a plain user who asks for the kernel's part of a chain.
    std::string perf_record(std::string_view options) const {
        return fmt::format("`perf record {}{}`", setup_.excludes_kernel ? "--user-callchains " : "",
                           options);
    }

    std::string_view own_sampler() const {
        return setup_.recorder == Setup::Recorder::perfplug_through_perf
                   ? "`perfplug record` with no event or option that only perf knows"
                   : "`perfplug record`";
    }

    // `record` keeps no original.
    std::string_view judging_again() const {
        return setup_.is_by_perfplug() ? "record again" : "repair the original, or record again";
    }

    std::string judge_again() const {
        if (!modules_.empty())
            return fmt::format(
                "What {} lacked is here now, but this file's verdicts are final: {}.", names(),
                judging_again());
        return fmt::format(
            "A binary was lacking when this file was written, and its verdicts are final. With the "
            "binaries in place (for the kernel, `--vmlinux FILE`), {}.",
            judging_again());
    }

    // A repaired file gains names from a binary, but its verdicts stay.
    std::string then_judge_again() const {
        const auto is_mended_by_it = [&](const Cause& cause) {
            return std::ranges::count(advise(cause, evidence_), advice_) > 0;
        };
        const bool is_final =
            setup_.is_repaired &&
            std::ranges::any_of(evidence_.diagnosis.stacks.causes, is_mended_by_it);
        return is_final ? fmt::format(" Then {}.", judging_again()) : "";
    }

    // A remedy for files that are lacking, whose names go into it.
    std::string to_supply(fmt::format_string<std::string> sentence) const {
        return fmt::format(sentence, names()) + then_judge_again();
    }

    // perf's dumps come without frame pointers, which alone lead from one stack to the next.
    bool may_use_perfs_dumps() const {
        return !setup_.is_by_perfplug() && !evidence_.diagnosis.runtimes.switch_stacks();
    }

    std::string record_dumps() const {
        const std::string by_perf = perf_record("--call-graph dwarf");
        const bool has_stacks_of_its_own =
            std::ranges::any_of(evidence_.diagnosis.runtimes.shares, [](const RuntimeShare& share) {
                return share.runtime && share.runtime->switches_stacks && share.runtime->jit_frame;
            });
        return fmt::format("Unwind from copies of the stack: `perfplug record`{}.{}",
                           may_use_perfs_dumps()     ? ", or " + by_perf
                           : setup_.is_by_perfplug() ? " without `-g` or `--call-graph`"
                                                     : "",
                           has_stacks_of_its_own ? only_in_part : "");
    }

    std::string enlarge_dump() const {
        const uint32_t size = std::min(std::max(setup_.dump_size, 2048U) * growth, largest_dump);
        if (setup_.is_by_perfplug())
            return fmt::format("Copy more of each stack: `perfplug record --call-graph dwarf,{}`.",
                               size);
        return fmt::format("Copy more of each stack: `perfplug record`, or {}.",
                           perf_record(fmt::format("--call-graph dwarf,{}", size)));
    }

    std::string raise_max_stack() const {
        constexpr uint32_t default_max_stack = 127;
        constexpr uint32_t deepest_chain = 8000; // that fits a record of 64 KiB
        if (setup_.max_stack && setup_.max_stack < default_max_stack)
            return fmt::format("Record again without the limit of {} frames: plain `-g` has {}.",
                               setup_.max_stack, default_max_stack);
        const uint32_t depth = std::clamp(setup_.deepest, default_max_stack, deepest_chain);
        return fmt::format(
            "Run `sysctl kernel.perf_event_max_stack={}` as root, and record again{}.",
            std::min(std::bit_ceil(depth) * growth, deepest_chain),
            setup_.dump_size
                ? ""
                : "; or unwind from copies of the stack, with plain `perfplug record`");
    }

    std::string rebuild() const {
        const std::string how =
            advice_.words.empty()
                ? fmt::format("Rebuild {} with `{}`", names(), setup_.arch->abi.frame_pointer_flags)
                : advice_.words;
        if (!setup_.dump_size) return how + '.';
        return fmt::format("{}{}: frame pointers lead on where a copy of the stack ends.", how,
                           setup_.has_both() ? "" : fmt::format(", and use {}", own_sampler()));
    }

    std::string give_jit_map() const {
        if (!setup_.is_this_host && !setup_.is_by_perfplug())
            return fmt::format("Copy {} from the recorded machine's /tmp to this one's.", names());
        return fmt::format(
            "{} was told to write {}, which isn't there. Let the program end by itself{}.",
            advice_.words, names(),
            setup_.is_by_perfplug() ? ", before the recording does"
                                    : ", and keep that file in /tmp");
    }

    std::string give_vdso() const {
        if (setup_.is_this_host && setup_.symfs.empty())
            return "The recorded vDSO is not this process's. Record again without `-N`, which "
                   "keeps a copy in ~/.debug.";
        return "Get the vDSO from the recorded machine: unpack its `perf archive` in ~/.debug "
               "(with `--symfs DIR`, in DIR/.debug)." +
               then_judge_again();
    }

    std::string give_vmlinux() const {
        const std::string package = kernel_debug_package(setup_.kernel_release);
        return fmt::format(
            "Pass the recorded kernel, with its debug information: `--vmlinux FILE`{}.{}",
            package.empty() ? "" : ", from the package " + package, then_judge_again());
    }

    std::string give_kallsyms() const {
        if (!setup_.is_this_host || !setup_.symfs.empty())
            return "Save /proc/kallsyms as root on the recorded machine, and pass `--kallsyms "
                   "FILE`.";
        if (setup_.is_this_kernel && geteuid() != 0)
            return "The kernel hides its symbols from you. Run perfplug as root, or have root save "
                   "/proc/kallsyms, and pass `--kallsyms FILE`.";
        return "The running kernel's symbols don't name the recorded code. Record again, or pass "
               "`--kallsyms FILE` with a copy of /proc/kallsyms from that time.";
    }

    // Where the packages that own the recorded files are listed, if they are at hand.
    std::optional<std::string> root_for(const perfplug_module& module,
                                        const perfplug_binary& binary) const {
        const bool is_in_place = binary.path == setup_.symfs + module.name;
        return is_in_place ? std::optional(setup_.symfs) : std::nullopt;
    }

    std::string install_symbols() const {
        std::vector<std::string> packages, servers, ways;
        for (const perfplug_module* module :
             modules_.first(std::min(modules_.size(), most_listed))) {
            const perfplug_binary* binary = evidence_.host.binary(*module);
            if (!binary) continue;
            const DebugSource source =
                debug_source_of(ElfView(binary->elf), module->name, root_for(*module, *binary));
            add_once(packages, source.package);
            if (can_ask(source.server)) add_once(servers, source.server);
        }
        if (!servers.empty()) ways.push_back(fmt::format("set `DEBUGINFOD_URLS={}`", servers[0]));
        const bool needs_archive = std::ranges::any_of(
            packages, [](const std::string& name) { return name.ends_with("-dbgsym"); });
        ways.push_back(fmt::format("{} {} of the same version{}{}",
                                   setup_.symfs.empty() ? "install" : "unpack",
                                   packages.empty() ? "the debug package" : listed(packages),
                                   needs_archive ? " from the distribution's debug archive" : "",
                                   setup_.symfs.empty() ? "" : " in the folder of `--symfs`"));
        return fmt::format("Get the debug symbols of {}: {}.{}", names(), fmt::join(ways, ", or "),
                           then_judge_again());
    }

    std::string give_debug_file() const {
        std::vector<std::string> files;
        for (const perfplug_module* module : modules_)
            if (const perfplug_binary* binary = evidence_.host.binary(*module))
                add_once(files, module_label(debug_link_of(ElfView(binary->elf))));
        return fmt::format(
            "Get {} from whoever built {}, and pass `--search-path DIR` with that folder.",
            listed(files), modules_.size() == 1 ? names() : "those binaries");
    }

    const Advice& advice_;
    Modules modules_;
    const Evidence& evidence_;
    const Setup& setup_;
};

} // namespace

std::string wording(const Advice& advice, Modules modules, const Evidence& evidence) {
    return RemedyWording(advice, modules, evidence).text();
}

} // namespace perfplug
