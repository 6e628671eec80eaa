// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/off-cpu.h"

#include "common/base/text.h"
#include "common/perf-data/format.h"

namespace perfplug::tracepoint {
namespace {

constexpr uint32_t idle_task = 0;
constexpr uint64_t exited_states = 0x10 | 0x20;                          // EXIT_DEAD, EXIT_ZOMBIE
constexpr size_t fork_tid_at = record_header_size + 2 * sizeof(int32_t); // after two pids

const Field* number_field(const Format& format, const char* name) {
    const Field* field = tep_find_field(&format.event, name);
    return field && is_number(*field) ? field : nullptr;
}

} // namespace

bool OffCpu::can_weigh(const Format& format) {
    return format.name == "sched:sched_switch" && number_field(format, "prev_pid") &&
           number_field(format, "prev_state") && number_field(format, "next_pid");
}

OffCpu::OffCpu(Host host, Decoder& decoder, const Format& switches, std::endian order)
    : host_(host),
      decoder_(decoder),
      switches_(switches),
      order_(order),
      prev_pid_(*number_field(switches, "prev_pid")),
      prev_state_(*number_field(switches, "prev_state")),
      next_pid_(*number_field(switches, "next_pid")) {}

bool OffCpu::begin_wait(const perfplug_sample& sample) {
    const Payload& payload = decoder_.payload();
    const auto thread = static_cast<KernelTid>(payload.number(prev_pid_));
    if (thread == idle_task || (payload.number(prev_state_) & exited_states)) return false;
    const Wait wait{sample.tally, sample.tally->samples, sample.time};
    if (!waits_.insert_or_assign(thread, wait).second) ++unmeasured_;
    kernel_tids_[sample.thread->tid] = thread;
    return true;
}

void OffCpu::observe(const perfplug_record& record) {
    if (record.sample) return observe_switch(*record.sample);
    const Bytes data = bytes_of(record.data, record.data_size);
    if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE) {
        const auto thread = kernel_tid(record.tid);
        if (thread && !(record_misc(data.data(), order_) & PERF_RECORD_MISC_SWITCH_OUT))
            end_wait(*thread, record.time);
    } else if (record.type == PERF_RECORD_FORK && data.size() >= fork_tid_at + sizeof(int32_t)) {
        // A new thread mustn't end the last wait of a dead one that had its id.
        if (const auto thread = kernel_tid(load<int32_t>(&data[fork_tid_at], order_)))
            waits_.erase(*thread);
    }
}

void OffCpu::observe_switch(const perfplug_sample& sample) {
    if (decoder_.format_of(*sample.event) != &switches_ || !decoder_.load(sample)) return;
    const Payload& payload = decoder_.payload();
    end_wait(payload.number(next_pid_), sample.time);

    const auto wait = waits_.find(payload.number(prev_pid_));
    if (wait == waits_.end() || wait->second.start >= sample.time) return;
    waits_.erase(wait); // the thread ran again unseen
    ++unmeasured_;
}

void OffCpu::end_wait(KernelTid thread, uint64_t time) {
    const auto wait = waits_.find(thread);
    if (wait == waits_.end() || time < wait->second.start) return;
    const auto& [tally, earlier_samples, start] = wait->second;
    const bool was_kept = tally->samples > earlier_samples; // by the plugins after this one
    if (was_kept) host_.add_weight(*tally, time - start);
    waits_.erase(wait);
    ++measured_;
}

std::optional<OffCpu::KernelTid> OffCpu::kernel_tid(int32_t tid) const {
    // Threads outside the recorder's pid namespace all have 0, and exited ones -1.
    const auto found = tid > 0 ? kernel_tids_.find(tid) : kernel_tids_.end();
    return found == kernel_tids_.end() ? std::nullopt : std::optional(found->second);
}

void OffCpu::finish() const {
    if (measured_ == 0 && unmeasured_ + waits_.size() > 0)
        fail("--weight off-cpu: the recording never shows these threads running again; use {}",
             recipe);
    if (unmeasured_)
        host_.say(PERFPLUG_WARNING,
                  "{} of {} weigh nothing, because the recording doesn't show when they ended; "
                  "use {}",
                  unmeasured_, counted(measured_ + unmeasured_, "wait"), recipe);
    if (!waits_.empty())
        host_.say(PERFPLUG_NOTE, "left out: {} that had not ended when the recording did",
                  counted(waits_.size(), "wait"));
}

} // namespace perfplug::tracepoint
