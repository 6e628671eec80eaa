// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include <optional>
#include <vector>

#include "plugins/record/bpf/wait-tracer.h"

namespace perfplug::record {

// A sleeping thread, as it is seen from outside. It is neither stopped nor woken for that.
struct BlockedThread {
    perfplug_state state = PERFPLUG_ASLEEP;
    std::vector<uint64_t> chain{}; // as in a sample
    uint64_t registers_abi = 0;
    std::vector<uint64_t> registers{}; // likewise
    std::vector<uint8_t> stack{};
};

// Nothing if it is gone or may not be read. Only a `tracer`, which may be null, gives one that is
// runnable; what it tells of one that runs is worthless. `mask` is sample_regs_user.
std::optional<BlockedThread> look_at_thread(int32_t tid, WaitTracer* tracer, uint64_t mask);

} // namespace perfplug::record
