// SPDX-License-Identifier: MIT
#include "plugins/record/bpf/recursion-limits.h"

#include <utility>

namespace perfplug::record {

uint32_t RecursionLimits::longest_stack_of(const perfplug_sample& sample) {
    if (!sizes_.empty() && sample.time > end_time_)
        for (const auto& limit : std::exchange(sizes_, {}))
            program_.limit_stack(limit.first, std::nullopt);
    const auto found = sizes_.find(sample.thread->tid);
    return found == sizes_.end() ? LONGEST_STACK + STACK_PAGE_SIZE : found->second;
}

void RecursionLimits::on_unwound(const perfplug_sample& lengthened, uint32_t frames) {
    constexpr uint64_t most_frames = 2048, duration = 10'000'000'000; // nanoseconds
    if (frames <= most_frames || sizes_.size() >= MOST_STACK_LIMITS) return;
    if (sizes_.empty()) end_time_ = lengthened.time + duration;
    const int32_t tid = lengthened.thread->tid;
    sizes_[tid] = lengthened.user_stack_size * most_frames / frames;
    program_.limit_stack(tid, sizes_[tid]);
}

} // namespace perfplug::record
