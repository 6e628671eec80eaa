// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/event-table.h"
#include "plugins/record/live/frame-exchange.h"
#include "plugins/record/sampler/open-events.h"
#include "plugins/record/sampler/record-maker.h"
#include "plugins/record/sampler/record-queue.h"
#include "plugins/record/sampler/stack-tops.h"
#include "plugins/record/sampler/switch-watch.h"
#include "plugins/record/wall/wait-collector.h"

namespace perfplug::record {

// Moves records from the kernel's buffers to the queue, without what a dump was padded with.
class RingCollector {
public:
    struct Shortfall {
        uint64_t dropped_dumps = 0; // of samples that were kept with their chains alone
        uint64_t lost_side_band = 0, lost_switches = 0; // records
    };

    // `copier` may be null.
    RingCollector(const SamplerPlan& plan, const SamplerSettings& settings, OpenEvents& open,
                  RecordQueue& queue, BpfCopier* copier, FrameExchange& exchange);

    // Empties each buffer once.
    void collect();
    // The host has yet to see a new mapping, whose binary may be gone soon.
    bool is_urgent() const { return rounds_until_seen_ > 0; }
    // Null unless waits are followed.
    WaitCollector* waits() { return waits_ ? &*waits_ : nullptr; }
    // Nothing, unless each sample should be collected at once.
    std::optional<std::chrono::nanoseconds> until_sample_is_wanted() const;
    // Stops the events, and adds what only the end can tell. `command_time` is the CPU time of the
    // command and of all that it waited for, if it has ended.
    void finish(std::optional<std::chrono::nanoseconds> command_time);

    // These two are for after that. The first is by the samples' clock.
    uint64_t end_time() const { return end_time_; }
    const Shortfall& shortfall() const { return shortfall_; }

private:
    void drain();
    void take_sample(Bytes record, uint32_t cpu, uint64_t position);
    void queue_sample(Bytes record, const SampleLayout& layout, uint64_t id, const Occasion& when,
                      SampleCopies copies, uint64_t times_run = 0);
    void take_other(Bytes record, uint32_t cpu, Channel channel);
    void take_bpf_event(Bytes record);
    void take_loss(const Occasion& when, uint64_t count, Channel channel);
    void take_sightings();
    void add_unattributed(std::optional<std::chrono::nanoseconds> command_time);
    bool is_repeat(int32_t tid, OpenEvents::Origin origin);
    void tell_of_lost(uint64_t count);

    const SamplerPlan& plan_;
    OpenEvents& open_;
    RecordQueue& queue_;
    BpfCopier* copier_;
    FrameExchange& exchange_;
    std::deque<Event> events_;
    std::vector<SampleLayout> layouts_;
    size_t time_event_, stack_pointer_index_;
    RecordMaker maker_;
    std::optional<RecordMaker> time_maker_;
    std::optional<TimeLedger> ledger_;
    std::optional<SwitchWatch> switches_;
    std::optional<WaitCollector> waits_;
    HashMap<int32_t, uint32_t> nearest_task_; // by thread; see is_repeat()
    StackTops stack_tops_;
    HashMap<uint32_t, uint64_t> next_samples_; // by CPU: when an interpreter's next one is due
    uint64_t sample_interval_;
    unsigned late_drains_ = 0; // in a row, that found a buffer of samples nearly full
    std::vector<int32_t> exited_;
    std::vector<uint8_t> scratch_;
    uint64_t latest_time_ = 0, end_time_ = 0;
    std::chrono::steady_clock::time_point round_end_;
    uint64_t lost_by_kernel_ = 0, lost_by_us_ = 0; // the second since the last round
    unsigned rounds_owed_ = 0, rounds_until_seen_ = 0;
    Shortfall shortfall_;
};

} // namespace perfplug::record
