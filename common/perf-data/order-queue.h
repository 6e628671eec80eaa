// SPDX-License-Identifier: MIT
#pragma once

#include <utility>

#include "common/perf-data/block-pool.h"
#include "common/perf-data/event-table.h"

namespace perfplug {

// Sorts records by time, and equal times by arrival. A ring buffer's records come sorted already,
// so this only notes where each sorted run lies, and merges the runs.
class OrderQueue {
public:
    OrderQueue(const EventTable& events, std::endian order) : events_(&events), order_(order) {}

    bool empty() const { return runs_.empty() && !open_.at; }
    size_t run_count() const { return runs_.size(); }
    // The highest time since the queue was last empty.
    uint64_t latest() const { return latest_; }

    void push(Bytes record, uint64_t time, const std::shared_ptr<Block>& block) {
        latest_ = empty() ? time : std::max(latest_, time);
        // Two windows may lie side by side, but a run keeps only one of them mapped.
        if (record.data() != open_.end || time < last_pushed_ || block != open_.block) {
            close_run();
            open_ = {time, ++runs_opened_, record.data(), nullptr, block};
        }
        open_.end = record.data() + record.size();
        last_pushed_ = time;
    }

    // What was pushed counts for the next three only after this.
    void close_run() {
        if (!open_.at) return;
        runs_.push_back(std::exchange(open_, {}));
        std::ranges::push_heap(runs_, is_later);
    }

    bool has_up_to(uint64_t time) const { return !runs_.empty() && earliest() <= time; }
    uint64_t earliest() const { return runs_.front().time; }
    Bytes pop() {
        Run& run = runs_.front();
        const Bytes record = head_of(run);
        run.at += record.size();
        if (run.at == run.end) {
            std::swap(run, runs_.back());
            runs_.pop_back();
        } else {
            run.time = events_->time_of(head_of(run));
        }
        sink_front();
        return record;
    }

private:
    struct Run {
        uint64_t time = 0, arrival = 0; // of its first record
        const uint8_t *at = nullptr, *end = nullptr;
        std::shared_ptr<Block> block;
    };

    static constexpr auto is_later = [](const Run& a, const Run& b) {
        return a.time != b.time ? a.time > b.time : a.arrival > b.arrival;
    };
    // A mapped file may have changed since push(), so the size is checked again.
    Bytes head_of(const Run& run) const {
        const size_t size = record_size(run.at, order_), left = run.end - run.at;
        if (size >= record_header_size && size + record_header_size <= left) return {run.at, size};
        return {run.at, left <= max_record_size ? left : record_header_size};
    }

    // Unlike std::pop_heap(), this is done at once if the same run still leads.
    [[gnu::always_inline]] void sink_front() {
        for (size_t at = 0, child = 1; child < runs_.size(); at = child, child = 2 * at + 1) {
            if (child + 1 < runs_.size() && is_later(runs_[child], runs_[child + 1])) ++child;
            if (!is_later(runs_[at], runs_[child])) return;
            std::swap(runs_[at], runs_[child]);
        }
    }

    const EventTable* events_;
    std::endian order_;
    std::vector<Run> runs_; // a heap, the earliest first
    Run open_;              // may still grow
    uint64_t runs_opened_ = 0, last_pushed_ = 0, latest_ = 0;
};

} // namespace perfplug
