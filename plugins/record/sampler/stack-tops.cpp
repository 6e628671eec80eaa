// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/stack-tops.h"

#include "plugins/record/proc-files.h"

namespace perfplug::record {

// Asking costs as much as a few dumps, so a short process is not asked.
size_t StackTops::frame_bytes(int32_t pid, uint64_t stack_pointer, size_t dump_size) {
    constexpr uint64_t samples_until_asked = 16, margin = 256;
    Process& process = processes_[pid];
    if (++process.samples == samples_until_asked) process.top = first_stack_pointer(pid);
    const uint64_t used = process.top - stack_pointer;
    return used < dump_size ? std::min<size_t>(used + margin, dump_size) : dump_size;
}

} // namespace perfplug::record
