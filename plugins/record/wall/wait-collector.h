// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/event-table.h"
#include "plugins/record/sampler/open-events.h"
#include "plugins/record/sampler/record-queue.h"
#include "plugins/record/wall/sleeper-reader.h"
#include "plugins/record/wall/sleeper-watch.h"
#include "plugins/record/wall/told-names.h"

namespace perfplug::record {

// The collector's part of --wall and --off-cpu: it sees to it that sleeps and wakers have samples.
class WaitCollector {
public:
    // `events` are the stream's. `tracer` may be null.
    WaitCollector(const SamplerPlan& plan, const SamplerSettings& settings,
                  const std::deque<Event>& events, OpenEvents& open, RecordQueue& queue,
                  WaitTracer* tracer);

    // False if the stream has no use for it.
    bool take_switch(uint16_t misc, const Occasion& when);
    void take_leaving_sample(const Occasion& when);
    // From the sample of a BPF program's output, one of the stream. It lasts until the next call.
    Bytes sample_from(Bytes record, wait_output kind, const Occasion& when);

    // After each draining of the buffers. Gives what has been read since the last.
    std::vector<SleeperReader::Sighting> review(uint64_t now);
    // Then the buffers should be drained often.
    bool is_busy() const { return watch_.is_busy() || !samples_switches(); }
    // Any thread may call it.
    void look_again(const std::vector<Occasion>& threads) { watch_.ask_for(threads); }

private:
    bool samples_switches() const { return settings_.samples_switches() && !rests_; }
    void name_stranger(Occasion& when, std::string_view name);
    void pace_switch_samples(uint64_t now);

    const SamplerPlan& plan_;
    const SamplerSettings& settings_;
    OpenEvents& open_;
    RecordQueue& queue_;
    bool has_tracer_;
    const Event &wall_event_, &wakeup_event_;
    const SampleLayout wall_layout_{wall_event_};
    RecordMaker wall_maker_{wall_event_}, wakeup_maker_{wakeup_event_};
    SleeperWatch watch_;
    SleeperReader reader_;
    ToldNames strangers_;
    uint64_t window_start_ = 0, samples_in_window_ = 0, latest_beat_ = 0;
    bool rests_ = false;
};

} // namespace perfplug::record
