// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/sample-log.h"

#include "common/base/prefetch.h"

namespace perfplug {
namespace {

// Divides the slice length of this duration, and of every longer one.
uint64_t grain_of(uint64_t duration) {
    uint64_t grain = 1;
    while (grain * 10 <= duration / most_slices) grain *= 10;
    return grain;
}

} // namespace

uint64_t slice_length(uint64_t duration) {
    const uint64_t grain = grain_of(duration);
    for (const uint64_t factor : {1, 2, 5})
        if (duration / (grain * factor) < most_slices) return grain * factor;
    return grain * 10;
}

void SampleLog::add(const perfplug_sample& sample) {
    // An event may have no times. Its samples count as the first.
    if (start_ == 0) start_ = sample.time;
    // perf gives the samples of --off-cpu times just short of 2^64.
    const bool has_time = sample.time >= start_ && sample.time <= INT64_MAX;
    const uint64_t time = has_time ? sample.time - start_ : 0;
    duration_ = std::max(duration_, time);
    readings_.push_back({sample.tally, time, sample.tally->samples, sample.tally->weight});
    tally_count_ += sample.tally->samples == 0;
    if (readings_.size() >= std::max(limit_, 4 * tally_count_)) thin_out();
}

// Memory must follow the distinct stacks, not the samples. One reading in a grain is enough.
void SampleLog::thin_out() {
    const uint64_t grain = grain_of(duration_);
    HashMap<const perfplug_tally*, uint64_t> last_grains;
    size_t kept = 0;
    for (const Reading& reading : readings_) {
        uint64_t& last = last_grains.try_emplace(reading.tally, UINT64_MAX).first->second;
        if (last != reading.time / grain) readings_[kept++] = reading;
        last = reading.time / grain;
    }
    readings_.resize(kept);
    limit_ = std::max(limit_, 4 * kept);
}

// The latest first. The moments take over the memory of the readings.
void SampleLog::move_into(Graph& graph, std::span<Amount> remainders) {
    constexpr size_t look_ahead = 16;
    const LargeIndex<const perfplug_tally*> ids(numbers_.begin(), numbers_.end());
    for (; !readings_.empty(); readings_.pop_back()) {
        if (readings_.size() >= look_ahead)
            prefetch_entry(ids, readings_.end()[-ptrdiff_t(look_ahead)].tally);
        const Reading& reading = readings_.back();
        const auto id = ids.find(reading.tally);
        if (id == ids.end()) continue;
        Amount& left = remainders[id->second];
        if (left.samples == reading.samples) continue; // a later plugin dropped it
        graph.moments.push_back({id->second, uint32_t(left.samples - reading.samples), reading.time,
                                 left.weight - reading.weight});
        graph.duration = std::max(graph.duration, reading.time);
        left = {reading.weight, reading.samples};
    }
}

} // namespace perfplug
