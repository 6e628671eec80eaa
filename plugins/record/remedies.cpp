// SPDX-License-Identifier: MIT
#include "plugins/record/remedies.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugins/record/proc-files.h"

namespace perfplug::record {

std::string explain_lack_of_permission(Privilege needed, int32_t tid) {
    constexpr std::string_view things[] = {"whole CPUs", "the kernel or its switches", "a program"};
    const int level = int(needed);
    const int64_t paranoid = kernel_setting("perf_event_paranoid").value_or(level);
    const bool is_capable = status_has_bit(getpid(), "CapEff", CAP_PERFMON) ||
                            status_has_bit(getpid(), "CapEff", CAP_SYS_ADMIN);
    if (paranoid > level && !is_capable)
        return fmt::format(
            "no permission to record {}: kernel.perf_event_paranoid is {}. {}, or "
            "`sudo sysctl kernel.perf_event_paranoid={}`",
            things[level], paranoid, geteuid() ? "Run as root" : "Give the container CAP_PERFMON",
            level);
    if (tid)
        return fmt::format(
            "no permission to record {} ({}): it is another user's, or has "
            "privileges that you lack. Run as root",
            status_field(tid, "Name"), tid);
    if (status_field(getpid(), "Seccomp") == "2")
        return "no permission to record: a seccomp filter is in force, as in a container. Allow "
               "perf_event_open, which Docker does with --cap-add PERFMON, or record from outside";
    return fmt::format(
        "no permission to record this, with kernel.perf_event_paranoid at {}. The "
        "kernel's events and other users' processes take the machine's own root; "
        "SELinux or AppArmor may forbid perf_event too",
        paranoid);
}

std::string explain_refusal(int error, std::string_view event) {
    switch (error) {
    case ENOSYS:
        return "this kernel, sandbox or emulator has no perf_event_open; record under a Linux that "
               "was built with CONFIG_PERF_EVENTS";
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EOPNOTSUPP:
        return fmt::format(
            "this machine can't sample {}, as most virtual machines can't; give -e "
            "cpu-clock, or an event from `perf list`",
            event);
    case EMFILE:
    case ENFILE: {
        rlimit files{};
        getrlimit(RLIMIT_NOFILE, &files);
        return fmt::format(
            "each thread takes three descriptors for each CPU, and only {} are "
            "allowed; raise `ulimit -Hn`, or record fewer threads with -t or -i",
            files.rlim_max);
    }
    case EBUSY:
        return fmt::format("another program holds the counter for {}; end it, or give -e cpu-clock",
                           event);
    case EOVERFLOW:
        return "the kernel walks no chain that deep; raise kernel.perf_event_max_stack, or give "
               "--call-graph fp without a depth";
    default:
        return fmt::format(
            "the kernel refuses to sample {} in this way ({}); leave out its "
            "modifiers and -k, or give -e cpu-clock",
            event, std::strerror(error));
    }
}

void tell_if_cramped(const Host& host, const MachineLimits& limits, const Sampling& chosen) {
    if (!chosen.is_cramped) return;
    host.say(PERFPLUG_NOTE,
             "with buffers of {} KiB a CPU, sampling at {} Hz with {} bytes of stack; for more, {}",
             uint64_t{chosen.buffer_pages} * limits.page_size >> 10, chosen.rate, chosen.dump_size,
             limits.lockable_bytes == UINT64_MAX ? "give a larger -m" : locked_memory_remedy);
}

} // namespace perfplug::record
