// SPDX-License-Identifier: MIT
// What the user asks of `perfplug record`.
#pragma once

#include <chrono>

#include "common/plugin/define-plugin.h"
#include "plugins/record/sampling.h"

namespace perfplug::record {

using WordList = std::vector<std::string>;

inline constexpr const char* default_output = "perf.data";

inline constexpr perfplug_option record_options[] = {
    PERFPLUG_OPTION('o', "output", "FILE", "the recording to write (default: perf.data)"),
    PERFPLUG_OPTION('p', "pid", "PID,...", "record these running processes"),
    PERFPLUG_OPTION('t', "tid", "TID,...", "record these running threads"),
    PERFPLUG_OPTION('a', "all-cpus", nullptr, "record the whole machine"),
    PERFPLUG_OPTION('C', "cpu", "CPU,...", "record these CPUs"),
    PERFPLUG_OPTION('G', "cgroup", "NAME", "record this control group"),
    PERFPLUG_OPTION('u', "uid", "USER", "record this user's processes"),
    PERFPLUG_OPTION('i', "no-inherit", nullptr, "leave out child processes and new threads"),
    PERFPLUG_OPTION(0, "duration", "TIME", "stop after this long, such as 10, 500ms or 2m"),
    PERFPLUG_OPTION(0, "switch-output", "TIME", "start another file after each such time"),
    PERFPLUG_OPTION(0, "switch-max-files", "N", "keep only the latest N of those"),
    PERFPLUG_OPTION(0, "live", nullptr, "write at once, for a reader that keeps up with -o -"),
    PERFPLUG_OPTION(0, "wall", nullptr, "record all of each thread's time, running or waiting"),
    PERFPLUG_OPTION(0, "off-cpu", nullptr, "record only where threads sleep, and for how long"),
    PERFPLUG_OPTION('e', "event", "EVENT", "what to sample (default: cycles, or else cpu-clock)"),
    PERFPLUG_OPTION('F', "freq", "HZ", "samples a second (default: up to 699)"),
    PERFPLUG_OPTION('c', "count", "N", "take a sample every N events instead"),
    PERFPLUG_OPTION(0, "call-graph", "MODE", "fp, lbr or dwarf,BYTES (default: dwarf,65528)"),
    PERFPLUG_OPTION('g', "frame-pointers", nullptr, "the same as --call-graph fp"),
    PERFPLUG_OPTION('m', "mmap-pages", "SIZE", "the buffer for each CPU, in pages or as in 8M"),
    PERFPLUG_OPTION('k', "clockid", "CLOCK", "the clock of the samples' times"),
    PERFPLUG_OPTION('d', "data", nullptr, "keep the maps of data, for the samples' addresses"),
    PERFPLUG_OPTION('N', "no-buildid-cache", nullptr, "don't copy binaries to perf's cache"),
    PERFPLUG_OPTION(0, "no-bpf", nullptr, "don't copy long stacks and scripts' frames with BPF"),
    PERFPLUG_OPTION(0, "runtime-flags", nullptr, "have .NET, Erlang, Julia, Deno name their code"),
    PERFPLUG_OPTION(0, "no-runtime-flags", nullptr, "leave them as they are (default)"),
    PERFPLUG_OPTION(0, "perf-option", "OPTION", "record through perf, and give it this word too"),
    PERFPLUG_END_OF_OPTIONS,
};

struct Request {
    // Throws a UsageError.
    Request(const Host& host, Operands operands);

    WordList command;
    std::string output;
    time_t start_time = time(nullptr) - 1; // files' times lag the clock a little
    std::optional<std::chrono::duration<double>> duration, file_duration;
    size_t most_files = SIZE_MAX;
    bool is_wall, follows_waits; // the second is for --off-cpu too
    bool is_live, fills_cache, sets_runtime_flags, keeps_data_maps, names_clock, inherits;

    // These are perf's options, with their values.
    WordList events;
    WordList targets; // none if the command is the target
    WordList passed_on;

    std::vector<int32_t> processes, threads; // of -p and -t
    SamplingWishes wishes;

    std::vector<int32_t> attached() const;

private:
    void read_switching(const Host& host);
};

// As they would be typed in a shell.
std::string shell_words(const WordList& words);

} // namespace perfplug::record
