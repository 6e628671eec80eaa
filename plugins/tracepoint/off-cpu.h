// SPDX-License-Identifier: MIT
// --weight off-cpu, from samples of sched:sched_switch.
#pragma once

#include "plugins/tracepoint/decoder.h"
#include "plugins/tracepoint/waits.h"

namespace perfplug::tracepoint {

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

} // namespace perfplug::tracepoint
