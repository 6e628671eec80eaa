// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <optional>

#include "plugins/record/bpf/waits.h"

namespace perfplug::record {

// The BPF programs for sleeps and wake-ups, in the kernel.
class WaitTracer {
public:
    virtual ~WaitTracer() = default;

    // These two throw an Error. The first takes an event of the recorded threads' switches.
    virtual void attach(int event) = 0;
    virtual void set_output(uint32_t cpu, wait_output kind, int event) = 0;
    // The thread is known for a recorded one from then on. Nothing if it is gone, or before Linux
    // 6.1. One caller at a time.
    virtual std::optional<task_snapshot> look_at(int32_t tid) = 0;
};

// What is asked of it.
enum class WaitTracing : uint8_t { none, of_threads, with_children };

} // namespace perfplug::record
