// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"

namespace perfplug::record {

// Above a main thread's first frame lie its arguments, its environment and a random gap. They are
// most of a usual dump, and copying them would be a third of our work.
class StackTops {
public:
    // How many bytes from that stack pointer on can hold frames.
    size_t frame_bytes(int32_t pid, uint64_t stack_pointer, size_t dump_size);
    // After an exec or an exit.
    void forget(int32_t pid) { processes_.erase(pid); }

private:
    struct Process {
        uint64_t samples = 0, top = 0;
    };

    HashMap<int32_t, Process> processes_;
};

} // namespace perfplug::record
