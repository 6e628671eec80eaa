// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/waits.h"

#include "common/base/text.h"
#include "common/perf-data/format.h"

namespace perfplug::tracepoint {

void Waits::begin(KernelTid thread, const perfplug_sample& sample) {
    const Wait wait{sample.tally, sample.tally->samples, sample.time};
    if (!waits_.insert_or_assign(thread, wait).second) ++unmeasured_;
    kernel_tids_[sample.thread->tid] = thread;
}

void Waits::end(KernelTid thread, uint64_t time) {
    const auto wait = waits_.find(thread);
    if (wait == waits_.end() || time < wait->second.start) return;
    const auto& [tally, earlier_samples, start] = wait->second;
    const bool was_kept = tally->samples > earlier_samples; // by the plugins after this one
    if (was_kept) host_.add_weight(*tally, time - start);
    waits_.erase(wait);
    ++measured_;
}

void Waits::note_departure(KernelTid thread, uint64_t time) {
    const auto wait = waits_.find(thread);
    if (wait == waits_.end() || wait->second.start >= time) return;
    waits_.erase(wait);
    ++unmeasured_;
}

void Waits::observe(const perfplug_record& record) {
    constexpr size_t fork_tid_at = record_header_size + 2 * sizeof(int32_t); // after two pids
    const Bytes data = bytes_of(record.data, record.data_size);
    if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE) {
        const auto thread = kernel_tid(record.tid);
        if (thread && !(record_misc(data.data(), order_) & PERF_RECORD_MISC_SWITCH_OUT))
            end(*thread, record.time);
    } else if (record.type == PERF_RECORD_FORK && data.size() >= fork_tid_at + sizeof(int32_t)) {
        // A new thread mustn't end the last wait of a dead one that had its id.
        if (const auto thread = kernel_tid(load<int32_t>(&data[fork_tid_at], order_)))
            waits_.erase(*thread);
    }
}

std::optional<Waits::KernelTid> Waits::kernel_tid(int32_t tid) const {
    // Threads outside the recorder's pid namespace all have 0, and exited ones -1.
    const auto found = tid > 0 ? kernel_tids_.find(tid) : kernel_tids_.end();
    return found == kernel_tids_.end() ? std::nullopt : std::optional(found->second);
}

void Waits::finish() const {
    if (measured_ == 0 && unmeasured_ + waits_.size() > 0)
        fail("--weight off-cpu: the recording never shows these threads running again; use {}",
             recipe_);
    if (unmeasured_)
        host_.say(PERFPLUG_WARNING,
                  "{} of {} weigh nothing, because the recording doesn't show when they ended; "
                  "use {}",
                  unmeasured_, counted(measured_ + unmeasured_, "wait"), recipe_);
    if (!waits_.empty())
        host_.say(PERFPLUG_NOTE, "left out: {} that had not ended when the recording did",
                  counted(waits_.size(), "wait"));
}

} // namespace perfplug::tracepoint
