// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/off-cpu.h"

namespace perfplug::tracepoint {
namespace {

constexpr uint32_t idle_task = 0;
constexpr uint64_t exited_states = 0x10 | 0x20; // EXIT_DEAD, EXIT_ZOMBIE

const Field* number_field(const EventFormat& format, const char* name) {
    const Field* field = tep_find_field(&format.event, name);
    return field && is_number(*field) ? field : nullptr;
}

} // namespace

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

} // namespace perfplug::tracepoint
