// SPDX-License-Identifier: MIT
#include "plugins/record/wall/wall-writer.h"

#include "plugins/record/sampler/record-maker.h"

namespace perfplug::record {
namespace {

constexpr std::endian stream_order = std::endian::native;

// Those that perf describes have not.
bool has_state_ids(const Event& event) {
    return !event.ids.empty() && event.ids.front() == first_state_id;
}

} // namespace

WallWriter::WallWriter(Host host, const Request& request, std::optional<RepairedCopy>& copy,
                       Source& source)
    : host_(host),
      request_(request),
      copy_(copy),
      source_(source),
      ledger_(!copy->headers().recorded().events.front().attr.exclude_kernel,
              [this](const Span& span) { write(span); }) {
    const uint64_t needed = PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    if ((copy->headers().recorded().events.front().attr.sample_type & needed) != needed)
        fail("--off-cpu needs the time and period of each sample; don't have perf leave them out");
}

// The task that it happened to interrupt may be anyone's, and nothing of that gets into the file.
bool WallWriter::take_interrupt(const perfplug_record& record) {
    const perfplug_sample* sample = record.sample;
    if (!sample || !sample->stack || sample->event->name != wakeup_event_name) return false;
    if (!waits_) waits_.emplace(host_);
    perfplug_tally tally{};
    tally.stack = sample->stack;
    tally.thread = sample->thread;
    const Waker waker = waits_->read_waker(tally);
    if (waker.kind != Waker::interrupt) return false;

    perfplug_stack stack = *sample->stack;
    stack.frames = waker.frames.empty() ? stack.frames : waker.frames.data();
    stack.count = std::max<size_t>(waker.frames.size(), 1);
    stack.verdict = PERFPLUG_WHOLE;
    stack.reason = PERFPLUG_NO_REASON;
    perfplug_sample own_sample = *sample;
    own_sample.stack = &stack;
    perfplug_record own_record = record;
    own_record.sample = &own_sample;
    const Bytes repaired = copy_->repaired_sample(own_record);
    std::vector<uint8_t> of_idle_task(repaired.begin(), repaired.end());
    store<uint64_t>(&of_idle_task[copy_->layout_of(repaired).tid], 0, stream_order);
    add_sample(own_record, of_idle_task);
    return true;
}

void WallWriter::name_stranger(const perfplug_sample& waker) {
    const perfplug_thread& thread = *waker.thread;
    if (!strangers_.add(thread.tid, thread.comm)) return;
    RecordMaker maker(copy_->headers().repaired().events.front());
    copy_->writer().write(maker.comm({thread.pid, thread.tid, waker.time}, thread.comm));
}

bool WallWriter::is_for(const perfplug_sample& sample) const {
    return sample.event->id == 0 || sample.event->name == wakeup_event_name;
}

void WallWriter::add_sample(const perfplug_record& record, Bytes repaired) {
    const perfplug_sample& sample = *record.sample;
    const Occasion when{record.pid, record.tid, record.time, sample.cpu};
    pass_time(record.time);
    const Bytes data = data_of(record);
    const SampleLayout& layout = copy_->layout_of(data);
    const auto field = [&](size_t at) { return at ? load<uint64_t>(&data[at], stream_order) : 0; };
    const perfplug_stack* stack = sample.stack;
    Held held = std::make_shared<HeldSample>(
        HeldSample{{repaired.begin(), repaired.end()}, !stack || is_trusted(*stack), when.time});

    const perfplug_state state = state_of_id(field(layout.id));
    const bool is_waker = sample.event->id != 0;
    if (is_waker && stack && is_unsampled(*stack)) name_stranger(sample);
    if (is_waker)
        ledger_.on_waking(int32_t(field(layout.addr)), when.time, std::move(held));
    else if (stack && is_unsampled(*stack))
        ledger_.on_present(when, state == PERFPLUG_RUNNABLE);
    else if (state == PERFPLUG_RUNNING)
        ledger_.on_cpu_sample(when, field(layout.period), std::move(held));
    else if (state != PERFPLUG_NO_STATE)
        ledger_.on_sighting(when, when.time - field(layout.period), state, std::move(held));
    else
        ledger_.on_leaving(when, std::move(held));
}

bool WallWriter::take_note_of(const perfplug_record& view, const Record& record) {
    const Occasion when{view.pid, view.tid, view.time};
    pass_time(view.time);
    switch (record.type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (record.misc & PERF_RECORD_MISC_SWITCH_OUT)
            ledger_.on_switch_out(when, record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
        else
            ledger_.on_switch_in(when);
        return false;
    case PERF_RECORD_FORK:
        if (const TaskRecord fork = decode_task(record, stream_order); when.time)
            ledger_.on_fork({fork.pid, fork.tid, when.time},
                            request_.inherits ? fork.parent_tid : 0);
        return true;
    case PERF_RECORD_EXIT: {
        const TaskRecord exit = decode_task(record, stream_order);
        // Readers forget a thread's name at its exit, so its samples have to come before.
        ledger_.on_exit({exit.pid, exit.tid, when.time - 1});
        return true;
    }
    case PERF_RECORD_COMM:
        if (record.misc & PERF_RECORD_MISC_COMM_EXEC)
            ledger_.on_exec({when.pid, when.tid, when.time - 1}, request_.targets.empty());
        return record.misc != names_stranger;
    case PERF_RECORD_MMAP2:
        if (const MapRecord map = decode_map(record, stream_order);
            map.is_executable && map.path != "//anon")
            ledger_.on_map(when);
        return true;
    case RECORD_FINISHED_ROUND: end_round(); return true;
    default: return true;
    }
}

// After a silence, what was pooled still belongs to the time before that.
void WallWriter::pass_time(uint64_t time) {
    constexpr uint64_t time_between_sweeps = 10'000'000, most_sweeps = 8;
    for (uint64_t sweeps = 0; next_sweep_ < time && sweeps < most_sweeps; ++sweeps) {
        ledger_.sweep(next_sweep_);
        next_sweep_ += time_between_sweeps;
    }
    next_sweep_ = std::max(next_sweep_, time);
    latest_time_ = std::max(latest_time_, time);
}

// An interpreter's frames, for one, can't be copied until we have found them.
void WallWriter::end_round() {
    constexpr uint64_t time_between_cuts = 1'000'000'000;
    source_.look_again(ledger_.take_doubtful());
    if (!request_.is_live || latest_time_ < next_cut_) return;
    ledger_.cut(latest_time_);
    next_cut_ = latest_time_ + time_between_cuts;
}

void WallWriter::end_file(uint64_t time) {
    pass_time(time);
    source_.look_again(ledger_.close(time));
    strangers_ = {};
}

void WallWriter::write_sample(Bytes record, const Span& span) {
    if (record.empty()) return;
    const SampleLayout& layout = copy_->layout_of(record);
    scratch_.assign(record.begin(), record.end());
    store(&scratch_[layout.time], span.end.time, stream_order);
    store(&scratch_[layout.period], span.length, stream_order);
    if (has_state_ids(*layout.event))
        store(&scratch_[layout.id], id_of_state(span.state), stream_order);
    copy_->include_time(span.end.time);
    copy_->writer().write(scratch_);
}

// The samples that perf makes may have fields that we can't fill in.
void WallWriter::write(const Span& span) {
    if (!request_.is_wall && !is_asleep(span.state)) return;
    const Event& event = copy_->headers().repaired().events.front();
    if (span.stack ? span.stack->record.empty() : !has_state_ids(event)) return;
    if (span.waker) write_sample(span.waker->record, span);
    RecordMaker maker(event);
    write_sample(span.stack ? Bytes(span.stack->record) : maker.unsampled(span.end, 0), span);
    counts_.samples += span.stack != nullptr;
    counts_.time += span.length;
    counts_.time_in[span.state] += span.length;
    if (span.stack && span.stack->is_trusted) counts_.trusted_time += span.length;
    if (!span.stack) counts_.unsampled_time += span.length;
    if (!span.stack && is_asleep(span.state)) counts_.unsampled_sleep += span.length;
}

} // namespace perfplug::record
