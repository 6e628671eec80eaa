// SPDX-License-Identifier: MIT
// The recorded machine as it is at the current record: its threads, their maps and the kernel's.
#pragma once

#include "host/process/kernel-maps.h"
#include "host/process/threads.h"

namespace perfplug {

constexpr unsigned context_of(uint16_t misc) {
    switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_USER: return PERFPLUG_USER;
    case PERF_RECORD_MISC_KERNEL: return PERFPLUG_KERNEL;
    case PERF_RECORD_MISC_GUEST_KERNEL:
    case PERF_RECORD_MISC_GUEST_USER: return PERFPLUG_GUEST;
    default: return PERFPLUG_HYPERVISOR;
    }
}

class Processes {
public:
    explicit Processes(Workspace& workspace)
        : space_ids_(workspace.space_ids),
          live_names_(workspace.live_names),
          threads_(workspace),
          kernel_(workspace) {}

    Threads& threads() { return threads_; }
    KernelMaps& kernel() { return kernel_; }

    // Takes any record but a sample.
    static bool changes_kernel(const Record& record);
    void apply(const Record& record, std::endian order);
    void map(const MapRecord& map, bool is_kernel);
    uint64_t unreadable_records() const { return unreadable_records_; }

    // The ids of threads and of address spaces start again.
    void forget_ids() {
        space_ids_ = {};
        threads_.forget_identities();
        kernel_.renumber_space();
    }

    // A sample in user mode shows that execve() has finished.
    const Task& task_of(const Sample& sample) {
        const Task& task = threads_.find(sample.pid, sample.tid);
        if (ends_exec(sample, task)) task.space->end_exec(space_ids_);
        return task;
    }
    // Null if that would change anything.
    const Task* known_task_of(const Sample& sample) {
        const Task* task = threads_.peek(sample.pid, sample.tid);
        return task && !ends_exec(sample, *task) ? task : nullptr;
    }

private:
    static bool ends_exec(const Sample& sample, const Task& task) {
        return task.space->is_in_exec() && context_of(sample.misc) == PERFPLUG_USER;
    }

    SpaceIds& space_ids_;
    LiveNames& live_names_;
    Threads threads_;
    KernelMaps kernel_;
    uint64_t unreadable_records_ = 0;
};

} // namespace perfplug
