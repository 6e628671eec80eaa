// SPDX-License-Identifier: MIT
#include "plugins/record/jit/sample-clock.h"

#include <ctime>

#include "common/perf-data/attr.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {

uint64_t monotonic_now() {
    return time_by(CLOCK_MONOTONIC);
}

SampleClock::SampleClock(const perfplug_event& event) {
    const perf_event_attr attr =
        decode_attr(bytes_of(event.attr, event.attr_size), std::endian::native);
    if (!attr.use_clockid) return;
    is_estimate_ = false;
    const uint64_t theirs = time_by(attr.clockid);
    offset_ = attr.clockid == CLOCK_MONOTONIC ? 0 : int64_t(monotonic_now() - theirs);
}

uint64_t SampleClock::monotonic(uint64_t time) {
    if (!time) return monotonic_now();
    if (is_estimate_) offset_ = std::min(offset_, int64_t(monotonic_now() - time));
    return time + offset_;
}

} // namespace perfplug::record
