// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"

namespace perfplug::record {

// Above a main thread's first frame lie its arguments, its environment and a random gap, and above
// another's whatever was mapped before. That is most of a usual dump, and copying it would be half
// of our work.
class StackTops {
public:
    // How many bytes from that stack pointer on can hold frames.
    size_t frame_bytes(int32_t pid, int32_t tid, uint64_t stack_pointer, size_t dump_size);
    // After an exec or an exit.
    void forget(int32_t tid) { threads_.erase(tid); }

private:
    struct Thread {
        uint64_t samples = 0, top = 0;
    };

    HashMap<int32_t, Thread> threads_;
};

} // namespace perfplug::record
