// SPDX-License-Identifier: MIT
// What we ask of the kernel. It begins with the best, and gives up what the machine refuses.
#pragma once

#include "common/perf-data/header.h"
#include "plugins/record/sampler/plan.h"

namespace perfplug::record {

// A system call failed.
struct Refusal {
    enum class Of : uint8_t { buffer, side_band, event };

    int error = 0;
    Of what = Of::event;
    size_t event = 0; // its index in the plan
    int32_t tid = 0;  // if it was for another's task
};

class SamplerSettings {
public:
    explicit SamplerSettings(const SamplerPlan& plan);

    // As the recording describes them. Each has one id, its index plus 1.
    std::deque<Event> events() const;
    // As they are opened.
    perf_event_attr event_attr(size_t index, uint32_t cpu) const;
    // The event that tells of mappings, tasks and switches. It has buffers of its own, so that
    // stack dumps can't crowd its records out.
    perf_event_attr side_band_attr() const;
    // An event that only owns a buffer.
    perf_event_attr buffer_attr(uint32_t pages) const;
    uint32_t sample_pages() const;
    uint32_t side_band_pages() const;

    // The nanoseconds between samples of the event that measures all CPU time, if there is one.
    std::optional<uint64_t> time_interval() const;
    size_t time_event() const { return plan_.is_off_cpu; }
    bool sees_kernel() const;
    bool counts_lost() const { return kernel_age_ == KernelAge::counts_lost; }
    // The options that would ask for all this.
    WordList words() const;

    // Throws an Error with the cause and the remedy if nothing is left to give up.
    void concede(const Refusal& refusal);
    void tell_concessions(const Host& host) const;

private:
    // Each has all that those after it have.
    enum class KernelAge : uint8_t { counts_lost, gives_build_ids, tells_of_bpf, oldest };

    Sampling sampling() const;
    perf_event_attr common_attr() const;
    bool excludes_kernel(const GenericEvent& event) const;
    bool concede_event(const Refusal& refusal);
    std::string explain(const Refusal& refusal) const;

    const SamplerPlan& plan_;
    std::vector<GenericEvent> events_;
    SamplingWishes wishes_;
    MachineLimits limits_ = limits_of_this_machine();
    std::map<uint32_t, uint32_t> pmu_types_ = hybrid_pmu_types();
    uint64_t registers_ = 0;
    KernelAge kernel_age_ = KernelAge::counts_lost;
    bool is_user_only_ = false, has_replaced_cycles_ = false;
};

} // namespace perfplug::record
