// SPDX-License-Identifier: MIT
#include "common/perf-data/sequencer.h"

namespace perfplug {
namespace {

// A batch keeps the blocks that retire while it is made.
constexpr size_t most_bytes_retired = 1 << 20;

} // namespace

Sequencer::Sequencer(std::vector<RecordingInput> inputs, const Header& header)
    : header_(&header),
      events_(header),
      parser_(events_, header.order, problems_),
      deferred_(problems_),
      queue_(events_, header.order),
      // Each source fills up to two blocks of its own, and a single one has windows instead.
      queue_budget_(max_bytes_queued +
                    2 * std::max(inputs.size() * BlockPool::block_size, BlockPool::window_size)) {
    sources_.reserve(inputs.size());
    for (auto input = inputs.rbegin(); input != inputs.rend(); ++input)
        sources_.push_back({{std::move(*input), header.order, inputs.size(), pool_, problems_}});
}

void Sequencer::fill(Batch& batch, size_t most) {
    events_.update();
    if (!header_->events.empty()) {
        // A repaired file is sorted. In an old one, only samples have times: perf sorts nothing.
        const perf_event_attr& first = header_->events.front().attr;
        keeps_file_order_ =
            first.wakeup_events == repaired_mark || (!first.sample_id_all && !header_->is_pipe);
    }
    most_records_ = most;
    batch.adds_event = false;
    batch.records.shrink_to(0);
    batch.samples.shrink_to(0);
    batch.words.shrink_to(0);
    pool_.reuse(batch.blocks);

    Step last = Step::going;
    while (last == Step::going && has_room(batch)) last = step(batch);
    pool_.hand_retired_to(batch.blocks);
    batch.bytes_read = bytes_read_;
    batch.is_last = last == Step::done;
}

inline bool Sequencer::has_room(const Batch& batch) const {
    return batch.records.size() < most_records_ && !batch.is_full() && !batch.adds_event &&
           pool_.bytes_retired() < most_bytes_retired;
}

inline void Sequencer::deliver(Bytes record, Batch& batch) {
    if (record_type(record.data(), header_->order) == PERF_RECORD_SAMPLE) {
        if (!parser_.add_sample(record, batch)) deferred_.hold(record, parser_.awaited());
    } else if (const Record* added = parser_.add_other(record, batch)) {
        if (added->type == RECORD_DEFERRED_CHAIN) deferred_.resolve(parser_.brought_by(*added));
        batch.adds_event = added->type == RECORD_ATTR;
    }
}

// Delivers one queued record, or as many as can follow. False if none was up to the limit.
bool Sequencer::release(uint64_t limit, Amount amount, Batch& batch) {
    queue_.close_run();
    if (!queue_.has_up_to(limit)) return false;
    do {
        const uint64_t time = queue_.earliest();
        if (time < last_released_) ++problems_.late_records;
        last_released_ = std::max(last_released_, time);
        deliver(queue_.pop(), batch);
    } while (amount == Amount::many && queue_.has_up_to(limit) && has_room(batch) &&
             !deferred_.has_released());
    return true;
}

inline bool Sequencer::is_queue_full() const {
    return pool_.bytes_in_use() > queue_budget_ || queue_.run_count() > max_runs_queued;
}

inline Sequencer::Step Sequencer::step(Batch& batch) {
    if (deferred_.has_released()) {
        deferred_.add_next_released(parser_, batch);
    } else if (!round_marker_.empty()) {
        // All buffers have been drained since the last round, so nothing before its end can come.
        if (release(round_limit_, Amount::many, batch)) return Step::going;
        round_limit_ = queue_.latest();
        deliver(std::exchange(round_marker_, {}), batch);
    } else if (sources_.empty()) {
        if (!release(UINT64_MAX, Amount::many, batch) && !deferred_.give_up()) return Step::done;
    } else if (!is_queue_full() || !release(UINT64_MAX, Amount::one, batch)) {
        return read(batch);
    }
    return Step::going;
}

// Queues records until one must be delivered, or the buffer runs dry.
Sequencer::Step Sequencer::read(Batch& batch) {
    Source& source = sources_.back();
    do {
        const Bytes record = source.stream.next();
        if (record.empty()) return refill(batch);
        const uint32_t type = record_type(record.data(), header_->order);
        const uint64_t time =
            is_kernel_record(type) && !keeps_file_order_ ? events_.time_of(record) : 0;
        if (time == 0 || time == UINT64_MAX) {
            if (type == RECORD_FINISHED_ROUND && !queue_.empty() && sources_.size() == 1)
                round_marker_ = record;
            else
                deliver(record, batch);
            break;
        }
        source.latest = time;
        queue_.push(record, time, source.stream.block());
    } while (queue_.run_count() <= max_runs_queued);
    return Step::going;
}

// Also turns to the source that lags most, which merges the files of a folder by time.
Sequencer::Step Sequencer::refill(const Batch& batch) {
    RecordStream& stream = sources_.back().stream;
    if (stream.may_block() && batch.records.size() > 0) return Step::would_block;
    const uint64_t position = stream.input().position();
    const bool has_more = stream.refill();
    bytes_read_ += stream.input().position() - position;
    if (!has_more) sources_.pop_back();
    if (sources_.empty()) return Step::going;
    const auto lagging = std::ranges::min_element(sources_, {}, &Source::latest);
    if (lagging->latest < sources_.back().latest) std::swap(*lagging, sources_.back());
    return Step::going;
}

} // namespace perfplug
