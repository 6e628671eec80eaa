// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/batch.h"
#include "common/perf-data/event-table.h"
#include "common/perf-data/problems.h"

namespace perfplug {

// Turns records into entries of a batch, and counts those that it can't.
class RecordParser {
public:
    RecordParser(EventTable& events, std::endian order, Problems& problems)
        : events_(&events), order_(order), problems_(&problems) {}

    // False, with nothing added, for a sample whose chain is deferred, unless `user_chain` gives
    // the rest of it.
    bool add_sample(Bytes data, Batch& batch, const Bytes* user_chain = nullptr);
    // Null if it is malformed.
    const Record* add_other(Bytes data, Batch& batch);

    struct Deferral {
        int32_t tid = -1;
        uint64_t cookie = 0;
        Bytes user_chain;
    };
    // Of the last sample that add_sample() refused.
    const Deferral& awaited() const { return awaited_; }
    // Of a DEFERRED_CHAIN record that add_other() accepted.
    Deferral brought_by(const Record& record) const;

private:
    bool parse_sample(Bytes data, const SampleLayout& layout, std::endian order, Batch& batch,
                      const Bytes* user_chain);
    void parse_rare_fields(Cursor& cursor, Sample& sample, Batch& batch) const;
    void parse_off_cpu_payload(Sample& sample, Batch& batch) const;
    void add_live_trailer(Bytes record, Sample& sample, Batch& batch) const;
    void split_by_counter(const CounterValues& counts, Batch& batch);
    void count_losses(const Record& record);

    std::span<const uint64_t> words_of(Bytes bytes, Batch& batch) const;
    std::span<uint64_t> copy_words(Bytes bytes, Batch& batch) const;
    std::span<const uint64_t> join(Bytes chain, Bytes user_chain, Batch& batch) const;
    std::span<const uint64_t> branches_of(Bytes bytes, Batch& batch) const;

    EventTable* events_;
    std::endian order_;
    Problems* problems_;
    Deferral awaited_;
};

} // namespace perfplug
