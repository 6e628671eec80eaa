// SPDX-License-Identifier: MIT
// What we ask of the kernel. It begins with the best, and gives up what the machine refuses.
#pragma once

#include "common/perf-data/header.h"
#include "plugins/record/bpf/waits.h"
#include "plugins/record/sampler/plan.h"

namespace perfplug::record {

// Each has a buffer for each CPU, so that no kind of record can crowd another out.
enum class Channel : uint8_t {
    side_band, // mappings, tasks and their names
    switches,
    samples,
};
inline constexpr Channel all_channels[] = {Channel::side_band, Channel::switches, Channel::samples};

// A system call failed.
struct Refusal {
    enum class Of : uint8_t { buffer, dummy_event, event };

    int error = 0;
    Of what = Of::event;
    size_t event = 0; // its index in the plan
    int32_t tid = 0;  // if it was for another's task
};

class SamplerSettings {
public:
    explicit SamplerSettings(const SamplerPlan& plan);
    // Before any event is opened.
    void use_wait_tracer() { has_wait_tracer_ = true; }

    // As the recording describes them. Each has one id, its index plus 1, or one for each state.
    std::deque<Event> events() const;
    // As they are opened.
    perf_event_attr event_attr(size_t index, uint32_t cpu) const;
    // For the wait tracer: the event that runs it, and those that take its samples.
    perf_event_attr trigger_attr() const;
    perf_event_attr output_attr(wait_output kind) const;
    // Dummy events: the last only owns a buffer.
    perf_event_attr side_band_attr() const;
    perf_event_attr switches_attr() const;
    perf_event_attr buffer_attr(uint32_t pages) const;
    // 0 if the channel isn't needed.
    uint32_t pages_for(Channel channel) const;

    // The nanoseconds between samples of the event that measures all CPU time, if there is one.
    std::optional<uint64_t> time_interval() const;
    size_t time_event() const { return plan_.follows_waits; }
    // Otherwise, the stacks of sleeps can only be read from outside.
    bool samples_switches() const { return plan_.follows_waits && events_[0].is_kernel_only; }
    bool sees_kernel() const;
    // Which of a sample's registers is the stack pointer, if it has a dump.
    size_t stack_pointer_index() const;
    uint32_t rate() const { return sampling().rate; }
    bool has_dump() const { return sampling().dump_size != 0; }
    // The bytes that each dump has room for, beside its chain. 0 if the user wants no more.
    uint32_t size_to_copy_beyond() const;
    // The options that would ask for all this.
    WordList words() const;

    // False if nothing is left to give up.
    bool concede(const Refusal& refusal);
    // The cause and the remedy.
    std::string explain(const Refusal& refusal) const;
    void tell_concessions(const Host& host) const;

private:
    // The version of Linux that brought each.
    enum class Since : uint8_t { ever, bpf_symbols_5_1, build_ids_5_12, lost_counts_6_0 };

    bool kernel_has(Since feature) const { return newest_feature_ >= feature; }
    uint32_t sample_pages() const;
    Sampling sampling() const;
    perf_event_attr common_attr() const;
    bool excludes_kernel(const GenericEvent& event) const;
    bool concede_event(const Refusal& refusal);

    const SamplerPlan& plan_;
    std::vector<GenericEvent> events_;
    SamplingWishes wishes_;
    MachineLimits limits_ = limits_of_this_machine();
    std::map<uint32_t, uint32_t> pmu_types_ = hybrid_pmu_types();
    uint64_t registers_ = 0;
    Since newest_feature_ = Since::lost_counts_6_0;
    bool is_user_only_ = false, has_replaced_cycles_ = false, has_wait_tracer_ = false;
};

} // namespace perfplug::record
