// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/collector.h"

#include "common/perf-data/records.h"
#include "common/perf-data/wall-time.h"
#include "plugins/record/child-process.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {
namespace {

constexpr std::endian native = std::endian::native;
// If unwinding falls this far behind, dumps are dropped, which leaves what `-g` would give. Samples
// go next, and the records that name them last.
constexpr size_t queue_limit_for_dumps = 32 << 20, queue_limit_for_samples = 40 << 20,
                 queue_limit = 48 << 20;

// Dumps are dropped too while this thread gets too little CPU time to copy them.
constexpr unsigned most_late_drains = 2;
// A reader sorts by time, and holds a record until the next round has ended too. By then the kernel
// must have finished writing all earlier ones.
constexpr unsigned rounds_to_release = 2;
constexpr std::chrono::milliseconds shortest_round(10);

// At most this much of the command's CPU time was spent as a copy of us.
constexpr uint64_t time_before_exec = 5'000'000; // nanoseconds

Occasion occasion_at(const uint8_t* thread, const uint8_t* time, uint32_t cpu) {
    return {load<int32_t>(thread, native), load<int32_t>(thread + sizeof(int32_t), native),
            load<uint64_t>(time, native), cpu};
}

} // namespace

RingCollector::RingCollector(const SamplerPlan& plan, const SamplerSettings& settings,
                             OpenEvents& open, RecordQueue& queue, BpfCopier* copier,
                             FrameExchange& exchange)
    : plan_(plan),
      open_(open),
      queue_(queue),
      copier_(copier),
      exchange_(exchange),
      events_(settings.events()),
      layouts_(events_.begin(), events_.end()),
      time_event_(settings.time_event()),
      stack_pointer_index_(settings.stack_pointer_index()),
      maker_(events_.front()),
      sample_interval_(plan.is_wall ? std::nano::den / settings.rate()
                                    : settings.time_interval().value_or(0)) {
    if (plan.follows_waits)
        waits_.emplace(plan, settings, events_, open, queue,
                       copier ? copier->wait_tracer() : nullptr);
    if (const std::optional<uint64_t> interval = settings.time_interval()) {
        time_maker_.emplace(events_[time_event_]);
        ledger_.emplace(*interval, [this](const Occasion& when, uint64_t period) {
            if (queue_.size() < queue_limit) queue_.append(time_maker_->unsampled(when, period));
        });
        switches_.emplace(open, *ledger_, !plan.follows_waits);
    }
}

// A task may have its own events and inherited ones. Those that were opened last are complete.
bool RingCollector::is_repeat(int32_t tid, OpenEvents::Origin origin) {
    if (!open_.may_repeat_records()) return false;
    uint32_t& nearest = nearest_task_[tid];
    nearest = std::max(nearest, origin.task);
    return origin.task < nearest;
}

void RingCollector::take_sample(Bytes record, uint32_t cpu, uint64_t position) {
    const OpenEvents::Origin origin =
        open_.origin_of(load<uint64_t>(&record[layouts_[0].id], native));
    const bool is_waker = origin.output.value_or(OUTPUT_LEAVING) != OUTPUT_LEAVING;
    const SampleLayout& layout =
        is_waker ? layouts_.back() : layouts_[plan_.is_wall ? 0 : origin.event];
    const Occasion when = occasion_at(&record[layout.tid], &record[layout.time], cpu);
    SampleCopies copies = copier_ ? copier_->take(cpu, position, when.tid) : SampleCopies();
    if (!origin.output && is_repeat(when.tid, origin)) return;
    latest_time_ = std::max(latest_time_, when.time);
    if (queue_.size() >= queue_limit_for_samples) {
        ++lost_by_us_;
        return;
    }
    if (origin.output) record = waits_->sample_from(record, *origin.output, when);
    if (waits_ && origin.event == 0 && !is_waker) waits_->take_leaving_sample(when);
    const bool is_running = plan_.is_wall && origin.event == time_event_;
    queue_sample(record, layout,
                 is_running ? id_of_state(PERFPLUG_RUNNING) : layout.event->ids.front(), when,
                 std::move(copies));
    if (ledger_ && origin.event == time_event_)
        ledger_->on_sample(when, layout.period ? load<uint64_t>(&record[layout.period], native)
                                               : layout.event->attr.sample_period);
}

void RingCollector::take_sightings() {
    const SampleLayout& layout = layouts_.front();
    for (const auto& [when, times_run, record] : waits_->review(time_by(plan_.clock)))
        queue_sample(record, layout, load<uint64_t>(&record[layout.id], native), when, {},
                     times_run);
}

// The dump comes last: its size, its bytes and, unless it is empty, how many of them were filled.
void RingCollector::queue_sample(Bytes record, const SampleLayout& layout, uint64_t id,
                                 const Occasion& when, SampleCopies copies, uint64_t times_run) {
    const perf_event_attr& attr = layout.event->attr;
    Cursor cursor(record, native);
    cursor.skip(layout.fixed_size);
    take_chain(cursor);
    const Bytes registers =
        attr.sample_regs_user ? take_registers(cursor, attr.sample_regs_user).values : Bytes();
    const Bytes before_dump = record.first(cursor.position());
    const bool has_dump = attr.sample_type & PERF_SAMPLE_STACK_USER;
    Bytes dump = has_dump ? take_user_stack(cursor) : Bytes();
    const uint64_t stack_pointer =
        has_dump && !registers.empty()
            ? load<uint64_t>(&registers[stack_pointer_index_ * word_size], native)
            : 0;
    if (!dump.empty() && stack_pointer)
        dump = dump.first(stack_tops_.frame_bytes(when.pid, when.tid, stack_pointer, dump.size()));
    if (!dump.empty() && !registers.empty() &&
        exchange_.on_sample({when.pid, when.tid, when.time,
                             thread_registers(attr.sample_regs_user, registers), times_run},
                            copies.exact_frames()))
        next_samples_[when.cpu] = when.time + sample_interval_;
    dump = dump.first(dump.size() - dump.size() % word_size);
    if (!dump.empty() &&
        (queue_.size() >= queue_limit_for_dumps || late_drains_ >= most_late_drains)) {
        dump = {};
        ++shortfall_.dropped_dumps;
    } else if (!copies.pages.empty()) {
        copier_->keep_stack(when.tid, when.time, stack_pointer, std::move(copies.pages));
    }

    const std::span<uint8_t> copy =
        queue_.extend(before_dump.size() + dump.size() + (has_dump + !dump.empty()) * word_size);
    std::ranges::copy(before_dump, copy.begin());
    store<uint16_t>(&copy[offsetof(perf_event_header, size)], copy.size(), native);
    store(&copy[layout.id], id, native);
    if (!has_dump) return;
    store<uint64_t>(&copy[before_dump.size()], dump.size(), native);
    std::ranges::copy(dump, copy.subspan(before_dump.size() + word_size).begin());
    store<uint64_t>(copy.last(word_size).data(), dump.size(), native);
}

void RingCollector::take_loss(const Occasion& when, uint64_t count, Channel channel) {
    if (channel == Channel::side_band) shortfall_.lost_side_band += count;
    if (channel == Channel::switches && waits_) shortfall_.lost_switches += count;
    if (channel == Channel::switches && ledger_) ledger_->lose_sight(when.cpu);
    if (channel != Channel::samples) return;
    lost_by_kernel_ += count;
    queue_.append(maker_.lost(when, count));
}

void RingCollector::take_bpf_event(Bytes record) {
    Cursor body = record_body(record, native);
    const bool is_load = body.u16() == PERF_BPF_EVENT_PROG_LOAD;
    body.u16(); // flags
    if (is_load && copier_ && copier_->must_yield_to(body.u32())) open_.detach_copier();
}

void RingCollector::take_other(Bytes record, uint32_t cpu, Channel channel) {
    const SampleLayout& layout = layouts_.front();
    const uint8_t* end = record.data() + record.size();
    const Occasion when = occasion_at(end - layout.trailing_tid, end - layout.trailing_time, cpu);
    const uint32_t type = record_type(record.data(), native);
    latest_time_ = std::max(latest_time_, when.time);
    if (type == PERF_RECORD_LOST)
        return take_loss(when, load<uint64_t>(&record[record_header_size + word_size], native),
                         channel);
    if (is_repeat(when.tid, open_.origin_of(load<uint64_t>(end - layout.trailing_id, native))))
        return;
    if (type == PERF_RECORD_MMAP2) rounds_until_seen_ = rounds_to_release;
    if (type == PERF_RECORD_EXIT) exited_.push_back(when.tid);
    if (type == PERF_RECORD_COMM) stack_tops_.forget(when.tid);
    if (type == PERF_RECORD_BPF_EVENT) take_bpf_event(record);
    if (type == PERF_RECORD_FORK && channel == Channel::side_band) {
        const TaskRecord fork = decode_task(record_in(record, native), native);
        exchange_.on_fork(fork.parent_pid, fork.pid);
    }
    if (channel == Channel::switches) {
        if (switches_) switches_->take(record, when);
        const bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
        if (!is_switch || !waits_ || !waits_->take_switch(record_misc(record.data(), native), when))
            return;
    }
    if (queue_.size() >= queue_limit) return take_loss(when, 1, channel);
    const std::span<uint8_t> copy = queue_.extend(record.size());
    std::ranges::copy(record, copy.begin());
    store(copy.last(layout.trailing_id).data(), layout.event->ids.front(), native);
}

// Samples last, so that the ledger has them for all the time that it knows of. The kernel tells of
// a loss only with its next record, and by then the ledger would have counted on.
void RingCollector::drain() {
    const auto is_nearly_full = [](const OpenEvents::Buffer& buffer) {
        return buffer.ring.is_nearly_full();
    };
    late_drains_ =
        std::ranges::any_of(open_.buffers(Channel::samples), is_nearly_full) ? late_drains_ + 1 : 0;
    if (copier_) copier_->drain();
    for (const Channel channel : all_channels)
        for (OpenEvents::Buffer& buffer : open_.buffers(channel)) {
            const bool had_room = buffer.ring.drain(scratch_, [&](Bytes record, uint64_t position) {
                if (record_type(record.data(), native) == PERF_RECORD_SAMPLE)
                    take_sample(record, buffer.cpu, position);
                else
                    take_other(record, buffer.cpu, channel);
            });
            if (!had_room && channel == Channel::switches && ledger_)
                ledger_->lose_sight(buffer.cpu);
        }
    exchange_.end_batch();
    for (const int32_t tid : std::exchange(exited_, {})) {
        nearest_task_.erase(tid);
        stack_tops_.forget(tid);
    }
}

void RingCollector::tell_of_lost(uint64_t count) {
    if (count) queue_.append(maker_.lost({.time = latest_time_}, count));
}

void RingCollector::collect() {
    const size_t added = queue_.added();
    const uint64_t horizon = latest_time_;
    drain();
    if (ledger_) ledger_->settle(horizon);
    if (waits_) take_sightings();
    if (switches_) switches_->review(plan_.clock);
    if (queue_.size() < queue_limit_for_samples) tell_of_lost(std::exchange(lost_by_us_, 0));
    if (queue_.added() > added) rounds_owed_ = rounds_to_release;
    const auto now = std::chrono::steady_clock::now();
    if (rounds_owed_ == 0 || now < round_end_ + shortest_round) return;
    queue_.append(maker_.marker(RECORD_FINISHED_ROUND));
    round_end_ = now;
    --rounds_owed_;
    if (rounds_until_seen_) --rounds_until_seen_;
}

// A thread that keeps running is sampled again an interval later. Any other sample is a surprise.
std::optional<std::chrono::nanoseconds> RingCollector::until_sample_is_wanted() const {
    constexpr uint64_t time_to_write = 30'000, longest_surprise = 1'000'000; // nanoseconds
    if (!exchange_.wants_samples_at_once()) return std::nullopt;
    const uint64_t now = time_by(plan_.clock);
    uint64_t wait = UINT64_MAX;
    for (const auto& [cpu, due] : next_samples_)
        if (due + time_to_write > now) wait = std::min(wait, due + time_to_write - now);
    return std::chrono::nanoseconds(wait <= 2 * longest_surprise ? wait : longest_surprise);
}

// Only as a sum does the kernel tell of the time that it spends on taking processes apart, of
// privileged programs, and of what ran while we saw no switches. We stand in for their tasks.
void RingCollector::add_unattributed(std::optional<std::chrono::nanoseconds> command_time) {
    uint64_t total = open_.totals(Channel::side_band).nanoseconds_on_cpu;
    if (plan_.command && plan_.inherits && command_time)
        total = std::max<uint64_t>(total, command_time->count());
    const uint64_t count = ledger_->intervals_beyond(total - std::min(total, time_before_exec));
    if (count == 0) return;
    const Occasion last{getpid(), getpid(), end_time_};
    queue_.append(maker_.comm(last, "[unattributed]"));
    for (uint64_t i = 0; i < count; ++i) {
        wait_until([&] { return queue_.size() < queue_limit || queue_.has_ended(); });
        queue_.append(time_maker_->unsampled(last, ledger_->usual_period()));
    }
}

void RingCollector::finish(std::optional<std::chrono::nanoseconds> command_time) {
    drain();
    const uint64_t stop_time = time_by(plan_.clock);
    open_.disable();
    drain();
    end_time_ = std::max(stop_time, latest_time_);
    const uint64_t lost_in_all = open_.totals(Channel::samples).lost;
    tell_of_lost(lost_by_us_ + lost_in_all - std::min(lost_in_all, lost_by_kernel_));
    shortfall_.lost_side_band =
        std::max(shortfall_.lost_side_band, open_.totals(Channel::side_band).lost);
    if (waits_)
        shortfall_.lost_switches =
            std::max(shortfall_.lost_switches, open_.totals(Channel::switches).lost);
    if (!ledger_ || latest_time_ == 0) return;
    ledger_->close(end_time_);
    add_unattributed(command_time);
}

} // namespace perfplug::record
