// SPDX-License-Identifier: MIT
#include "host/options/options.h"

namespace perfplug {

const perfplug_option host_options[] = {
    PERFPLUG_OPTION('i', "input", "FILE", "the recording (default: perf.data, or a piped stdin)"),
    PERFPLUG_OPTION('o', "output", "FILE", "write the result here instead of to stdout"),
    PERFPLUG_OPTION(0, "symfs", "DIR[,flat]",
                    "look for binaries only below this folder, or right in it"),
    PERFPLUG_OPTION(0, "search-path", "DIR",
                    "look for binaries and debug files here too; repeatable"),
    PERFPLUG_OPTION(0, "buildid-dir", "DIR", "perf's build-id cache (default: as perf has it)"),
    PERFPLUG_OPTION(0, "kallsyms", "FILE", "the recorded kernel's /proc/kallsyms"),
    PERFPLUG_OPTION('k', "vmlinux", "FILE", "the recorded kernel"),
    PERFPLUG_OPTION(0, "guestkallsyms", "FILE", "a virtual machine's /proc/kallsyms"),
    PERFPLUG_OPTION(0, "guestvmlinux", "FILE", "a virtual machine's kernel"),
    PERFPLUG_OPTION(0, "inline", nullptr, "show inlined functions (default)"),
    PERFPLUG_OPTION(0, "no-inline", nullptr, "don't"),
    PERFPLUG_OPTION(0, "demangle", nullptr, "demangle C++ and Rust names (default)"),
    PERFPLUG_OPTION(0, "no-demangle", nullptr, "don't"),
    PERFPLUG_OPTION('c', "comms", "NAME,...", "only threads with these names"),
    PERFPLUG_OPTION(0, "pid", "PID,...", "only these processes"),
    PERFPLUG_OPTION(0, "tid", "TID,...", "only these threads"),
    PERFPLUG_OPTION('C', "cpu", "CPU,...", "only these CPUs, such as 0,4-7"),
    PERFPLUG_OPTION('d', "dsos", "FILE,...", "only samples taken in these binaries"),
    PERFPLUG_OPTION('S', "symbols", "NAME,...", "only samples taken in these functions"),
    PERFPLUG_OPTION(0, "time", "RANGE", "only START,STOP; 1s,2.5s from the start; 10%-20%; 10%/2"),
    PERFPLUG_OPTION('e', "event", "NAME,...", "only these events"),
    PERFPLUG_OPTION(0, "focus", "REGEX", "only stacks through such a function, file or binary"),
    PERFPLUG_OPTION(0, "ignore", "REGEX", "no stacks through such a function, file or binary"),
    PERFPLUG_OPTION(0, "weight", "KIND", "period (default), samples, or one that a plugin offers"),
    PERFPLUG_OPTION(0, "wakers", nullptr, "go on from each sleep to the thread that ended it"),
    PERFPLUG_OPTION(0, "plugin", "NAME[,KEY=VALUE...]", "load a plugin, by name or path"),
    PERFPLUG_OPTION(0, "no-plugin", "NAME", "leave out a default plugin"),
    PERFPLUG_OPTION('j', "jobs", "N", "use at most N threads"),
    PERFPLUG_OPTION(0, "max-memory", "MIB",
                    "the limit on stacks, maps and binaries in memory (default: 4096)"),
    PERFPLUG_OPTION('f', "force", nullptr, "let -o replace a recording or a read-only file"),
    PERFPLUG_OPTION('v', "verbose", nullptr, "say more"),
    PERFPLUG_OPTION('q', "quiet", nullptr, "say only warnings and errors"),
    PERFPLUG_OPTION('h', "help", nullptr, "show this help"),
    PERFPLUG_OPTION(0, "version", nullptr, "show the version"),
    PERFPLUG_END_OF_OPTIONS,
};

} // namespace perfplug
