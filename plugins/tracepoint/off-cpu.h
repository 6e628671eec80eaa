// SPDX-License-Identifier: MIT
// --weight off-cpu: a sched_switch sample weighs the time until its thread runs again.
#pragma once

#include "common/base/hash-map.h"
#include "plugins/tracepoint/decoder.h"

namespace perfplug::tracepoint {

class OffCpu {
public:
    static constexpr const char* weight_name = "off-cpu";
    static constexpr const char* recipe =
        "perf record -g -e sched:sched_switch --switch-events, or with -a";

    // Whether this is sched_switch, with the fields that we need.
    static bool can_weigh(const Format& format);

    OffCpu(Host host, Decoder& decoder, const Format& switches, std::endian order);

    // For a switch in the decoder's payload that the filters kept. False if it starts no wait.
    bool begin_wait(const perfplug_sample& sample);
    // Every record, whatever the filters say.
    void observe(const perfplug_record& record);
    // Says what could not be measured; fails if that is everything.
    void finish() const;

private:
    // By the kernel's own thread id, which tracepoints give. Inside a pid namespace, other records
    // give another.
    using KernelTid = uint32_t;
    struct Wait {
        const perfplug_tally* tally;
        uint64_t earlier_samples, start;
    };

    void observe_switch(const perfplug_sample& sample);
    void end_wait(KernelTid thread, uint64_t time);
    std::optional<KernelTid> kernel_tid(int32_t tid) const;

    Host host_;
    Decoder& decoder_;
    const Format& switches_;
    std::endian order_;
    const Field &prev_pid_, &prev_state_, &next_pid_;
    HashMap<KernelTid, Wait> waits_;
    HashMap<int32_t, KernelTid> kernel_tids_;
    uint64_t measured_ = 0, unmeasured_ = 0;
};

} // namespace perfplug::tracepoint
