// SPDX-License-Identifier: MIT
// A remedy is chosen for each fault (choice.cpp), weighed against the others (remedies.cpp), and
// put in words (wording.cpp).
#pragma once

#include "common/advice/diagnosis.h"

namespace perfplug {

constexpr uint32_t largest_dump = 65528; // that perf record accepts

enum class Remedy {
    // Another way to record, or to read.
    record_chains,
    record_dumps,
    record_both,
    enlarge_dump,
    copy_long_stacks,
    raise_max_stack,
    lengthen_trace,
    remove_return_probe,
    stop_deferring,
    record_bpf,
    enable_plugins,
    leave_perf,
    judge_again,
    // What has no stack at all.
    lose_fewer,
    replace_damaged,
    end_cleanly,
    sample_kernel,
    sample_short_tasks,
    // A change to the code.
    rebuild,
    touch_buffers,
    add_unwind_tables,
    add_cfi,
    check_cfi,
    // A runtime's options.
    run_with,
    read_runtime,
    copy_in_interrupt,
    keep_jit_frames,
    write_jit_map,
    give_jit_map,
    // Files that are lacking.
    fetch_binaries,
    fill_symfs,
    find_binaries,
    restore_binaries,
    permit_binaries,
    keep_binaries,
    give_vdso,
    give_vmlinux,
    give_kallsyms,
    install_symbols,
    give_debug_file,
    keep_symbols,
};

// Faults with equal advice share one sentence, which lists their modules.
struct Advice {
    Remedy remedy;
    std::string words{}; // a runtime's own, or what the sentence names besides modules

    auto operator<=>(const Advice&) const = default;
};

// All that is known of a recording.
struct Evidence {
    const Host& host;
    const Diagnosis& diagnosis;
    const Setup& setup;
};

// None if nothing that the user can do would help.
std::vector<Advice> advise(const Cause& cause, const Evidence& evidence);
std::optional<Advice> advise(const Unnamed& unnamed, const Evidence& evidence);
std::optional<Advice> advise_on_interpreter(const RuntimeInUse& use, const Setup& setup);

// `modules` are those that matter, the gravest first.
std::string wording(const Advice& advice, std::span<const perfplug_module* const> modules,
                    const Evidence& evidence);

} // namespace perfplug
