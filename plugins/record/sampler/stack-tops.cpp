// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/stack-tops.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// Or 0. glibc keeps the list's head among a thread's own data, just above its stack.
uint64_t robust_list_of(int32_t tid) {
    uintptr_t head = 0;
    size_t size = 0;
    return syscall(SYS_get_robust_list, tid, &head, &size) == 0 ? head : 0;
}

} // namespace

// Asking costs as much as a few dumps, so a short thread is not asked.
size_t StackTops::frame_bytes(int32_t pid, int32_t tid, uint64_t stack_pointer, size_t dump_size) {
    constexpr uint64_t samples_until_asked = 16, margin = 256;
    Thread& thread = threads_[tid];
    if (++thread.samples == samples_until_asked)
        thread.top = tid == pid ? first_stack_pointer(pid) : robust_list_of(tid);
    const uint64_t used = thread.top - stack_pointer;
    return used < dump_size ? std::min<size_t>(used + margin, dump_size) : dump_size;
}

} // namespace perfplug::record
