// SPDX-License-Identifier: MIT
// What the user asks of `perfplug top`.
#pragma once

#include "common/plugin/define-plugin.h"
#include "common/process/child-process.h"
#include "common/profile/wait-view.h"

namespace perfplug::top {

inline constexpr perfplug_option top_options[] = {
    PERFPLUG_OPTION('p', "pid", "PID,...", "watch these running processes"),
    PERFPLUG_OPTION('t', "tid", "TID,...", "watch these running threads"),
    PERFPLUG_OPTION('a', "all-cpus", nullptr, "watch the whole machine"),
    PERFPLUG_OPTION('C', "cpu", "CPU,...", "watch these CPUs"),
    PERFPLUG_OPTION('G', "cgroup", "NAME", "watch this control group"),
    PERFPLUG_OPTION('u', "uid", "USER", "watch this user's processes"),
    PERFPLUG_OPTION('F', "freq", "HZ", "samples a second (default: 249)"),
    PERFPLUG_OPTION('d', "delay", "SECONDS", "the time between two tables (default: 1)"),
    PERFPLUG_OPTION(0, "window", "SECONDS", "the time that a table covers (default: 5)"),
    PERFPLUG_OPTION('n', "iterations", "N", "quit after N tables"),
    PERFPLUG_OPTION('E', "entries", "N", "the rows of a plain table (default: 20)"),
    PERFPLUG_OPTION(0, "stdio", nullptr, "print plain tables on a terminal too"),
    PERFPLUG_OPTION(0, "wall", nullptr, "start with wall time, in place of running time"),
    PERFPLUG_OPTION(0, "no-wall", nullptr, "don't follow sleeps, which costs the program less"),
    no_idle_option,
    PERFPLUG_OPTION(0, "threads", nullptr, "start with the table of threads"),
    PERFPLUG_OPTION(0, "children", nullptr, "start sorted by total time, in place of self"),
    native_option,
    PERFPLUG_OPTION(0, "save", "FILE", "at the end, save the last minute as a recording"),
    PERFPLUG_OPTION(0, "no-bpf", nullptr, "record without a BPF program"),
    PERFPLUG_OPTION(0, "runtime-flags", nullptr, "have .NET, Erlang, Julia, Deno name their code"),
    PERFPLUG_END_OF_OPTIONS,
};

// What the tables show. Keys change it.
struct Choices {
    bool is_wall = false, hides_idle = false, sorts_by_total = false;
};

struct Settings {
    // Throws a UsageError.
    Settings(const Host& host, Operands operands);

    std::vector<std::string> recorder_words;
    std::string title;   // of what is watched
    std::string program; // the command's first word, if there is one
    std::string save_path;
    Seconds delay, window;
    size_t iterations, entries;
    bool follows_sleeps, starts_with_threads, is_forced;
    Choices choices;
};

} // namespace perfplug::top
