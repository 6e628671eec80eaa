// SPDX-License-Identifier: MIT
// How a recording was made, and where it is being read.
#pragma once

#include "common/machine/arch.h"
#include "common/perf-data/losses.h"
#include "common/plugin/host.h"

namespace perfplug {

struct Setup {
    enum class Recorder { perf, perfplug_through_perf, perfplug };

    const Arch* arch = nullptr; // null if the recording names none that we know
    Recorder recorder = Recorder::perf;
    std::string command_line; // with a space before and after each word
    std::string kernel_release;
    Pace pace;
    uint32_t dump_size = 0; // of --call-graph dwarf,SIZE
    uint32_t max_stack = 0; // of --call-graph fp,DEPTH, or the kernel's; 0 if unknown
    uint32_t deepest = 0;   // of the recorded stacks
    bool is_repaired = false;
    bool has_branch_stacks = false;
    bool is_system_wide = false, excludes_kernel = false;

    std::string symfs;             // "" without --symfs
    bool is_this_host = false;     // as far as its name tells
    bool is_this_kernel = false;   // on this host, as far as its release tells
    bool host_has_dumps = true;    // stock perf keeps them to itself
    bool has_unused_dumps = false; // no plugin made chains of them

    bool is_by_perfplug() const { return recorder != Recorder::perf; }
    // Only our own sampler takes the kernel's chain together with a dump.
    bool has_both() const { return dump_size && recorder == Recorder::perfplug; }
    // Its BPF program copies what a dump lacks.
    bool has_long_stacks() const { return has_both() && !mentions(" --no-bpf "); }
    bool mentions(std::string_view text) const {
        return !text.empty() && command_line.find(text) != std::string::npos;
    }
};

Setup setup_of(const Host& host, const perfplug_recording& recording,
               const perfplug_profile& profile);

} // namespace perfplug
