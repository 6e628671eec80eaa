// SPDX-License-Identifier: MIT
// --weight off-cpu: the sample of a switch weighs the time until its thread runs again.
#pragma once

#include "common/base/hash-map.h"
#include "common/plugin/host.h"
#include "plugins/tracepoint/decoder.h"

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

// From samples of sched:sched_switch.
class OffCpu {
public:
    static constexpr const char* recipe =
        "perf record -g -e sched:sched_switch --switch-events, or with -a";

    // Whether this is sched_switch, with the fields that we need.
    static bool can_weigh(const EventFormat& format);

    OffCpu(Host host, EventDecoder& decoder, const EventFormat& switches, std::endian order);

    // For a switch in the decoder's payload that the filters kept. False if it starts no wait.
    bool begin_wait(const perfplug_sample& sample);
    // Every record, whatever the filters say.
    void observe(const perfplug_record& record);
    void finish() const { waits_.finish(); }

private:
    EventDecoder& decoder_;
    const EventFormat& switches_;
    const Field &prev_pid_, &prev_state_, &next_pid_;
    Waits waits_;
};

// Without tracepoints: from samples of context-switches, or from those of an
// --off-cpu recording, whose periods are the times already.
class PlainSwitches {
public:
    static constexpr const char* recipe =
        "perf record -g -e context-switches -c 1 --switch-events, or perfplug record --off-cpu";

    static bool can_weigh(const perfplug_event* event);

    PlainSwitches(Host host, std::endian order) : host_(host), waits_(host, order, recipe) {}

    // False to drop the sample.
    bool weigh(perfplug_sample& sample);
    void observe(const perfplug_record& record) { waits_.observe(record); }
    void finish() const;

private:
    Host host_;
    Waits waits_;
    uint64_t unsampled_ = 0, of_other_events_ = 0;
};

} // namespace perfplug::tracepoint
