// SPDX-License-Identifier: MIT
#include "plugins/record/wall/wait-collector.h"

#include "common/perf-data/repaired-chain.h"

namespace perfplug::record {
namespace {

// Records are aligned.
std::span<const uint64_t> as_words(Bytes bytes) {
    return {reinterpret_cast<const uint64_t*>(bytes.data()), bytes.size() / word_size};
}

} // namespace

WaitCollector::WaitCollector(const SamplerPlan& plan, const SamplerSettings& settings,
                             const std::deque<Event>& events, OpenEvents& open, RecordQueue& queue,
                             WaitTracer* tracer)
    : plan_(plan),
      settings_(settings),
      open_(open),
      queue_(queue),
      has_tracer_(tracer != nullptr),
      wall_event_(events.front()),
      wakeup_event_(events.back()),
      reader_(wall_event_, tracer) {}

// With -C, a sleep counts if it begins on one of those CPUs, wherever it ends.
bool WaitCollector::take_switch(uint16_t misc, const Occasion& when) {
    if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
        watch_.on_switch_in(when);
    else if (plan_.is_cpu_wide() && !std::ranges::binary_search(plan_.cpus, when.cpu))
        return false;
    else if (!(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
        watch_.on_sleep(when);
    return when.tid > 0;
}

void WaitCollector::take_leaving_sample(const Occasion& when) {
    watch_.on_leaving_sample(when);
    ++samples_in_window_;
}

// A task outside our namespace has the id 0, which would make it the idle task.
void WaitCollector::name_stranger(Occasion& when, std::string_view name) {
    if (when.tid == 0 && name.starts_with("swapper")) return;
    if (when.tid == 0) when.pid = when.tid = -1;
    if (strangers_.add(when.tid, name)) queue_.append(wall_maker_.comm(when, name, names_stranger));
}

// The layout is that of SamplerSettings::output_attr().
Bytes WaitCollector::sample_from(Bytes record, wait_output kind, const Occasion& when) {
    Cursor cursor(record, std::endian::native, wall_layout_.fixed_size);
    const std::span<const uint64_t> recorded = as_words(take_chain(cursor));
    std::vector<uint64_t> chain(recorded.begin(), recorded.end());
    waking raw{};
    std::memcpy(&raw, take_raw(cursor).data(), sizeof raw);
    const bool is_waker = kind != OUTPUT_LEAVING;
    // The innermost frame is our own program's.
    if (is_waker && chain.size() > 2 && chain[2] < PERF_CONTEXT_MAX) chain.erase(chain.begin() + 1);

    MadeSample sample{.when = when,
                      .id = (is_waker ? wakeup_event_ : wall_event_).ids.front(),
                      .period = 1,
                      .address = uint64_t(raw.sleeper)};
    if (kind == OUTPUT_STRANGER) {
        name_stranger(sample.when,
                      {raw.waker_name, strnlen(raw.waker_name, sizeof raw.waker_name)});
        chain.insert(chain.end(), {PERF_CONTEXT_USER, std::span(unsampled_chain).back()});
    } else {
        const SampledRegisters registers =
            take_registers(cursor, wall_event_.attr.sample_regs_user);
        sample.registers_abi = registers.abi;
        sample.registers = as_words(registers.values);
        sample.stack = take_user_stack(cursor);
        sample.stack = sample.stack.first(sample.stack.size() - sample.stack.size() % word_size);
    }
    sample.chain = chain;
    return (is_waker ? wakeup_maker_ : wall_maker_).sample(sample);
}

// Without BPF, the kernel samples every switch or none. So after many it takes none for a while.
void WaitCollector::pace_switch_samples(uint64_t now) {
    constexpr uint64_t window = 125'000'000, most_a_cpu = 256;
    const uint64_t most = most_a_cpu * std::min<size_t>(open_.buffers(Channel::samples).size(), 4);
    if (now - window_start_ >= window) {
        window_start_ = now;
        samples_in_window_ -= std::min(samples_in_window_, most);
    }
    const bool is_too_many = samples_in_window_ > most;
    if (std::exchange(rests_, is_too_many) != is_too_many) open_.enable_switch_samples(!rests_);
}

std::vector<SleeperReader::Sighting> WaitCollector::review(uint64_t now) {
    // A shorter sleep will hardly outlast the read, and others of its kind have samples.
    constexpr uint64_t least_age = 1'000'000, time_between_beats = 250'000'000;
    constexpr size_t queue_limit_for_reads = 16 << 20;
    if (!has_tracer_ && settings_.samples_switches()) pace_switch_samples(now);
    // The host has no clock, and would not notice that time passes while all sleep.
    if (now - latest_beat_ >= time_between_beats)
        queue_.append(wall_maker_.idle_switch(latest_beat_ = now));
    if (reader_.is_idle() && queue_.size() < queue_limit_for_reads)
        reader_.read(watch_.choose(now, samples_switches() ? now - least_age : now));
    return reader_.take();
}

} // namespace perfplug::record
