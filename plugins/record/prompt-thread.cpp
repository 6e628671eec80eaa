// SPDX-License-Identifier: MIT
#include "plugins/record/prompt-thread.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace perfplug::record {

// From Linux 6.12 on, anyone may ask for a short slice, and then gets the CPU soon after waking.
// Root gets it at once.
void become_prompt() {
    constexpr int highest_priority = -20;
    constexpr uint64_t short_slice = 600'000; // nanoseconds; enough to drain without a break
    setpriority(PRIO_PROCESS, gettid(), highest_priority);
    struct { // struct sched_attr, which older C libraries lack
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr{};
    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0) != 0) return;
    attr.runtime = short_slice;
    syscall(SYS_sched_setattr, 0, &attr, 0);
}

} // namespace perfplug::record
