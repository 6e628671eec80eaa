// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/off-cpu.h"

#include "common/base/text.h"
#include "common/perf-data/format.h"
#include "common/perf-data/off-cpu-event.h"
#include "common/perf-data/wall-time.h"

namespace perfplug::tracepoint {
namespace {

constexpr uint32_t idle_task = 0;
constexpr uint64_t exited_states = 0x10 | 0x20; // EXIT_DEAD, EXIT_ZOMBIE

const Field* number_field(const EventFormat& format, const char* name) {
    const Field* field = tep_find_field(&format.event, name);
    return field && is_number(*field) ? field : nullptr;
}

} // namespace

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
    const Bytes data = data_of(record);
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

bool OffCpu::can_weigh(const EventFormat& format) {
    return format.name == "sched:sched_switch" && number_field(format, "prev_pid") &&
           number_field(format, "prev_state") && number_field(format, "next_pid");
}

OffCpu::OffCpu(Host host, EventDecoder& decoder, const EventFormat& switches, std::endian order)
    : decoder_(decoder),
      switches_(switches),
      prev_pid_(*number_field(switches, "prev_pid")),
      prev_state_(*number_field(switches, "prev_state")),
      next_pid_(*number_field(switches, "next_pid")),
      waits_(host, order, recipe) {}

bool OffCpu::begin_wait(const perfplug_sample& sample) {
    const Payload& payload = decoder_.payload();
    const auto thread = static_cast<Waits::KernelTid>(payload.number(prev_pid_));
    if (thread == idle_task || (payload.number(prev_state_) & exited_states)) return false;
    waits_.begin(thread, sample);
    return true;
}

void OffCpu::observe(const perfplug_record& record) {
    if (!record.sample) return waits_.observe(record);
    const perfplug_sample& sample = *record.sample;
    if (decoder_.format_of(*sample.event) != &switches_ || !decoder_.load(sample)) return;
    waits_.end(decoder_.payload().number(next_pid_), sample.time);
    waits_.note_departure(decoder_.payload().number(prev_pid_), sample.time);
}

bool PlainSwitches::can_weigh(const perfplug_event* event) {
    return event->name == off_cpu_event_name || event->name == wall_event_name ||
           (event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CONTEXT_SWITCHES);
}

bool PlainSwitches::weigh(perfplug_sample& sample) {
    if (!can_weigh(sample.event)) {
        ++of_other_events_;
        return false;
    }
    if (sample.event->name == off_cpu_event_name || sample.event->name == wall_event_name) {
        sample.weight = sample.period;
        return sample.state != PERFPLUG_RUNNING;
    }
    if (sample.thread->tid <= 0) return false; // the idle task, or a thread that has exited
    if (sample.period > 1) unsampled_ += sample.period - 1;
    sample.weight = 0;
    waits_.begin(sample.thread->tid, sample);
    return true;
}

void PlainSwitches::finish() const {
    if (of_other_events_)
        host_.say(PERFPLUG_NOTE, "left out for lack of an off-CPU time: {} of other events",
                  counted(of_other_events_, "sample"));
    waits_.finish();
    if (unsampled_)
        host_.say(PERFPLUG_WARNING,
                  "perf took no sample of about {}, which weigh nothing; record with -c 1",
                  counted(unsampled_, "wait"));
}

} // namespace perfplug::tracepoint
