// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/event-table.h"
#include "plugins/record/sampler/open-events.h"
#include "plugins/record/sampler/record-maker.h"
#include "plugins/record/sampler/record-queue.h"

namespace perfplug::record {

// Moves records from the kernel's buffers to the queue, without what a dump was padded with.
class Collector {
public:
    struct Shortfall {
        uint64_t dropped_dumps = 0;  // of samples that were kept with their chains alone
        uint64_t lost_side_band = 0; // records
    };

    Collector(const SamplerPlan& plan, const SamplerSettings& settings, OpenEvents& open,
              RecordQueue& queue);

    // Empties each buffer once.
    void collect();
    // Stops the events, and adds what only the end can tell. `command_time` is the CPU time of the
    // command and of all that it waited for, if it has ended.
    void finish(std::optional<std::chrono::nanoseconds> command_time);

    const Shortfall& shortfall() const { return shortfall_; }

private:
    void drain();
    void take_sample(Bytes record, uint32_t cpu);
    void queue_sample(Bytes record, const Layout& layout);
    void take_other(Bytes record, uint32_t cpu, bool is_side_band);
    bool tell_ledger(Bytes record, const Occasion& when);
    bool is_repeat(int32_t tid, OpenEvents::Origin origin);
    void tell_of_lost(uint64_t count);

    const SamplerPlan& plan_;
    OpenEvents& open_;
    RecordQueue& queue_;
    std::deque<Event> events_;
    std::vector<Layout> layouts_;
    size_t time_event_;
    RecordMaker maker_;
    std::optional<RecordMaker> time_maker_;
    std::optional<TimeLedger> ledger_;
    HashMap<int32_t, uint32_t> nearest_task_; // by thread; see is_repeat()
    std::vector<uint8_t> scratch_;
    uint64_t latest_time_ = 0;
    std::chrono::steady_clock::time_point latest_seen_, round_end_;
    uint64_t lost_by_kernel_ = 0, lost_by_us_ = 0; // the second since the last round
    unsigned rounds_owed_ = 0;
    Shortfall shortfall_;
};

} // namespace perfplug::record
