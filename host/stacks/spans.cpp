// SPDX-License-Identifier: MIT
#include "host/stacks/spans.h"

#include "common/base/file.h"
#include "common/perf-data/off-cpu-event.h"
#include "common/perf-data/reader.h"
#include "common/perf-data/wall-time.h"

namespace perfplug {
namespace {

// perf leaves it zero where it didn't read the samples, as with --buildid-mmap.
std::optional<ClosedRange> stated_extent(const Header& header) {
    const auto section = header.features.find(FEATURE_SAMPLE_TIME); // u64 first, u64 last
    if (section == header.features.end() || section->second.size() < 2 * sizeof(uint64_t) ||
        header.is_pipe || std::ranges::all_of(section->second, std::logical_not()))
        return std::nullopt;
    Cursor times(section->second, header.order);
    return ClosedRange{times.u64(), times.u64()};
}

} // namespace

Spans::Spans(const Header& header) {
    bool has_states = false;
    for (const Event& event : header.events) {
        has_states |= std::ranges::any_of(event.ids, state_of_id);
        if (has_states && event.name == wakeup_event_name) wakeup_event_ = &event;
        is_sleep_[event.index] = event.name == off_cpu_event_name;
        is_span_[event.index] =
            is_sleep_[event.index] || event.name == wall_event_name || &event == wakeup_event_;
        any_ |= is_span_[event.index];
    }
}

std::vector<Sample> Spans::parts_within(const Sample& sample,
                                        std::span<const TimeRange> ranges) const {
    std::vector<Sample> parts;
    for (const TimeRange& range : ranges) {
        const uint64_t start = std::max(sample.time - duration_of(sample), range.first);
        const uint64_t end = std::min(sample.time, range.end);
        if (start >= end) continue;
        Sample& part = parts.emplace_back(sample);
        part.time = end;
        part.period = end - start;
    }
    return parts;
}

// The earliest span may be the last sample: that of a thread which slept throughout.
std::optional<ClosedRange> find_extent(const Header& header, bool needs_end) {
    const Spans spans(header);
    const bool can_reread = header.path != "-" && (is_regular_file(header.path) ||
                                                   is_regular_file(header.path + "/data"));
    if (!spans.any() && (needs_end || !can_reread)) return stated_extent(header);
    if (!can_reread) return std::nullopt;
    Reader reader(header.path, {});
    ClosedRange extent{UINT64_MAX, 0};
    while (const Record* record = reader.next()) {
        if (record->samples.empty() || record->time == 0 || record->time > INT64_MAX) continue;
        extent.first = std::min(extent.first, record->time - spans.duration_of(record->samples[0]));
        extent.last = std::max(extent.last, record->time);
        if (!spans.any()) break;
    }
    return extent.last ? std::optional(extent) : std::nullopt;
}

} // namespace perfplug
