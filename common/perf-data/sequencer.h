// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/deferred-chains.h"
#include "common/perf-data/order-queue.h"
#include "common/perf-data/record-stream.h"

namespace perfplug {

// Makes batches of a recording's records, in the order in which perf would process them.
class Sequencer {
public:
    // Past these, the earliest records leave the queue without waiting for their round.
    static constexpr size_t max_bytes_queued = 128 << 20;
    static constexpr size_t max_runs_queued = 1 << 19;

    // Reads the header's events, and so may run beside changes to anything else in it.
    Sequencer(std::vector<RecordingInput> inputs, const Header& header);

    // Replaces the batch's content with up to `most` records, which may be none.
    void fill(Batch& batch, size_t most);

    const Problems& problems() const { return problems_; }

private:
    struct Source {
        RecordStream stream;
        uint64_t latest = 0; // the time of its last record
    };
    enum class Step : uint8_t { going, would_block, done };
    enum class Amount : uint8_t { one, many };

    bool has_room(const Batch& batch) const;
    Step step(Batch& batch);
    Step read(Batch& batch);
    Step refill(const Batch& batch);
    bool release(uint64_t limit, Amount amount, Batch& batch);
    void deliver(Bytes record, Batch& batch);
    bool is_queue_full() const;

    const Header* header_;
    Problems problems_;
    BlockPool pool_;
    EventTable events_;
    RecordParser parser_;
    DeferredChains deferred_;
    OrderQueue queue_;
    std::vector<Source> sources_; // the one being read is last
    size_t queue_budget_, most_records_ = 0;
    uint64_t bytes_read_ = 0;
    bool keeps_file_order_ = false;

    Bytes round_marker_; // waits for the records that it releases
    uint64_t round_limit_ = 0, last_released_ = 0;
};

} // namespace perfplug
