// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"
#include "common/perf-data/header.h"
#include "common/perf-data/sample-parts.h"

namespace perfplug {

// Where an event's records have their one-word fields; 0 for a field that they lack.
struct SampleLayout {
    explicit SampleLayout(const Event& event);

    const Event* event;
    // In a sample, from its start.
    uint8_t ip, tid, time, addr, id, cpu, period, fixed_size;
    // In the kernel's other records, back from their end.
    uint8_t trailing_tid = 0, trailing_time = 0, trailing_id = 0;
};

// Tells which event a record of the kernel belongs to, and when it happened.
class EventTable {
public:
    explicit EventTable(const Header& header) : header_(&header), order_(header.order) {}

    // Learns of the events that the header has gained.
    void update();

    // Null if the header lacks the event.
    const SampleLayout* layout_of(Bytes record) const {
        return only_layout_ ? only_layout_ : choose_layout(record);
    }
    const SampleLayout* layout_with_id(uint64_t id) const;

    // 0 if the record doesn't say.
    uint64_t time_of(Bytes record) const {
        const SampleLayout* layout = layout_of(record);
        if (!layout) return 0;
        if (!is_sample(record)) return word_from_end(record, layout->trailing_time);
        return word_from_start(record, layout->time);
    }

    // How far a counter has advanced since it was last given.
    uint64_t advance(const SampleLayout& layout, uint64_t id, int32_t tid, uint64_t value);

private:
    bool is_sample(Bytes record) const {
        return record_type(record.data(), order_) == PERF_RECORD_SAMPLE;
    }
    uint64_t word_from_start(Bytes record, size_t offset) const {
        if (offset == 0 || offset + word_size > record.size()) return 0;
        return load<uint64_t>(&record[offset], order_);
    }
    uint64_t word_from_end(Bytes record, size_t offset) const {
        if (offset == 0 || offset + record_header_size > record.size()) return 0;
        return load<uint64_t>(&record[record.size() - offset], order_);
    }
    const SampleLayout* choose_layout(Bytes record) const;

    const Header* header_;
    std::endian order_;
    std::deque<SampleLayout> layouts_;
    const SampleLayout* only_layout_ = nullptr;
    HashMap<uint64_t, const SampleLayout*> by_id_;
    HashMap<std::pair<uint64_t, int32_t>, uint64_t> counts_; // by id and thread
};

} // namespace perfplug
