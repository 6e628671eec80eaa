// SPDX-License-Identifier: MIT
// For --weight off-cpu: the sample of a switch weighs the time until its thread runs again.
#pragma once

#include "common/base/hash-map.h"
#include "common/plugin/host.h"

namespace perfplug::tracepoint {

class Waits {
public:
    static constexpr const char* weight_name = "off-cpu";

    // By the kernel's own thread id, which tracepoints give. Inside a pid namespace, other records
    // give another.
    using KernelTid = uint32_t;

    // `recipe` is the command that records all that is needed.
    Waits(Host host, std::endian order, const char* recipe)
        : host_(host), order_(order), recipe_(recipe) {}

    void begin(KernelTid thread, const perfplug_sample& sample);
    void end(KernelTid thread, uint64_t time);
    // The thread leaves its CPU. If it was waiting since earlier, it ran again unseen.
    void note_departure(KernelTid thread, uint64_t time);
    // Every record that is no sample.
    void observe(const perfplug_record& record);
    // Says what could not be measured; fails if that is everything.
    void finish() const;

private:
    struct Wait {
        const perfplug_tally* tally;
        uint64_t earlier_samples, start;
    };

    std::optional<KernelTid> kernel_tid(int32_t tid) const;

    Host host_;
    std::endian order_;
    const char* recipe_;
    HashMap<KernelTid, Wait> waits_;
    HashMap<int32_t, KernelTid> kernel_tids_;
    uint64_t measured_ = 0, unmeasured_ = 0;
};

} // namespace perfplug::tracepoint
