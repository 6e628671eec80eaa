// SPDX-License-Identifier: MIT
#include "common/perf-data/event-table.h"

namespace perfplug {

SampleLayout::SampleLayout(const Event& event) : event(&event) {
    uint8_t offset = 0;
    const auto place = [&](uint64_t field) -> uint8_t {
        return event.attr.sample_type & field ? offset += word_size : 0;
    };
    const uint8_t identifier = place(PERF_SAMPLE_IDENTIFIER);
    ip = place(PERF_SAMPLE_IP);
    tid = place(PERF_SAMPLE_TID);
    time = place(PERF_SAMPLE_TIME);
    addr = place(PERF_SAMPLE_ADDR);
    id = place(PERF_SAMPLE_ID);
    place(PERF_SAMPLE_STREAM_ID);
    cpu = place(PERF_SAMPLE_CPU);
    period = place(PERF_SAMPLE_PERIOD);
    fixed_size = record_header_size + offset;
    if (identifier) id = identifier;
    if (!event.attr.sample_id_all) return;

    offset = 0;
    const uint8_t trailing_identifier = place(PERF_SAMPLE_IDENTIFIER);
    place(PERF_SAMPLE_CPU);
    place(PERF_SAMPLE_STREAM_ID);
    trailing_id = place(PERF_SAMPLE_ID);
    trailing_time = place(PERF_SAMPLE_TIME);
    trailing_tid = place(PERF_SAMPLE_TID);
    if (trailing_identifier) trailing_id = trailing_identifier;
}

void EventTable::update() {
    while (layouts_.size() < header_->events.size()) {
        const SampleLayout& layout = layouts_.emplace_back(header_->events[layouts_.size()]);
        for (const uint64_t id : layout.event->ids) by_id_[id] = &layout;
        only_layout_ = layouts_.size() == 1 ? &layout : nullptr;
    }
}

const SampleLayout* EventTable::layout_with_id(uint64_t id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
}

// perf sees to it that all events have their id in the same place. What it makes up itself has
// the id 0, and the layout of the first event.
const SampleLayout* EventTable::choose_layout(Bytes record) const {
    if (layouts_.empty()) return nullptr;
    const SampleLayout& first = layouts_.front();
    const uint64_t id = is_sample(record) ? word_from_start(record, first.id)
                                          : word_from_end(record, first.trailing_id);
    if (id == 0) return &first;
    const SampleLayout* layout = layout_with_id(id);
    return layout || is_sample(record) ? layout : &first;
}

// The threads that inherit a counter each count for themselves, under one id.
uint64_t EventTable::advance(const SampleLayout& layout, uint64_t id, int32_t tid, uint64_t value) {
    return value - std::exchange(counts_[{id, layout.event->attr.inherit ? tid : -1}], value);
}

} // namespace perfplug
