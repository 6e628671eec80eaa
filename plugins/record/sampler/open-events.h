// SPDX-License-Identifier: MIT
#pragma once

#include <deque>

#include "common/base/hash-map.h"
#include "plugins/record/bpf/bpf-copier.h"
#include "plugins/record/sampler/plan.h"
#include "plugins/record/sampler/ring.h"
#include "plugins/record/sampler/settings.h"

namespace perfplug::record {

// The events of a recording, one for each task and CPU, and the buffers that they write to.
class OpenEvents {
public:
    struct Buffer {
        Buffer(FileDescriptor owner, uint32_t pages, uint32_t cpu)
            : ring(std::move(owner), pages), cpu(cpu) {}
        Ring ring;
        uint32_t cpu;
    };
    // What the id in a record stands for.
    struct Origin {
        uint32_t event = 0; // its index in the plan
        uint32_t task = 0;  // the one that it was opened on, numbered in the order of opening
        std::optional<wait_output> output{}; // of the wait tracer, rather than those two
    };

    // They are disabled at first. Throws a Refusal, or an Error. `copier` may be null.
    OpenEvents(const SamplerPlan& plan, const SamplerSettings& settings, BpfCopier* copier);

    // Sums over events, which hold even if the kernel had no room for a record to say so.
    struct Totals {
        uint64_t lost = 0; // records; 0 before Linux 6.0
        uint64_t nanoseconds_on_cpu = 0;
    };

    void enable() const;
    void disable() const;
    void enable_switches(bool is_wanted) const;
    void enable_switch_samples(bool is_wanted) const;
    void detach_copier() const;

    std::deque<Buffer>& buffers(Channel channel) { return buffers_[size_t(channel)]; }
    Origin origin_of(uint64_t id) const;
    // Tasks began while we attached, and so may have inherited events beside their own.
    bool may_repeat_records() const { return has_latecomers_; }
    // The tasks that we may not record, though their ancestor or user was asked for.
    const std::vector<ExistingTask>& forbidden_tasks() const { return forbidden_; }
    Totals totals(Channel channel) const;

private:
    void try_on_ourselves(const CpuList& cpus) const;
    void add_buffers(Channel channel, const CpuList& cpus);
    void control(Channel channel, int request) const;
    void open_outputs();
    void open_cpus();
    void open_tasks();
    bool open_task(const ExistingTask& task);
    void open_all(pid_t side_band_target, pid_t target, unsigned long flags);
    int open_into(Channel channel, const Buffer& buffer, perf_event_attr attr, pid_t target,
                  unsigned long flags, Refusal refusal, std::optional<wait_output> output = {});

    const SamplerPlan& plan_;
    const SamplerSettings& settings_;
    BpfCopier* copier_;
    WaitTracer* tracer_;
    struct Opened {
        FileDescriptor event;
        uint32_t index = 0; // in the plan
        bool may_repeat_another = false;
    };
    std::array<std::deque<Buffer>, std::size(all_channels)> buffers_;
    std::array<std::vector<Opened>, std::size(all_channels)> events_;
    HashMap<uint64_t, Origin> origins_;
    uint32_t task_count_ = 0;
    std::vector<ExistingTask> forbidden_;
    bool has_latecomers_ = false;
};

} // namespace perfplug::record
