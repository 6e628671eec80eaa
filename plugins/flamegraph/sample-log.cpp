// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/sample-log.h"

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
    if (readings_.size() == limit_) thin_out();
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

void SampleLog::append_moments(const TallyIds& ids, std::vector<Moment>& moments) const {
    struct Remainder {
        uint32_t id;
        uint64_t samples, weight;
    };
    HashMap<const perfplug_tally*, Remainder> remainders(ids.size());
    for (const auto& [tally, id] : ids) remainders[tally] = {id, tally->samples, tally->weight};

    moments.reserve(moments.size() + readings_.size());
    for (auto reading = readings_.rbegin(); reading != readings_.rend(); ++reading) {
        const auto found = remainders.find(reading->tally);
        if (found == remainders.end()) continue;
        auto& [id, samples, weight] = found->second;
        if (samples == reading->samples) continue; // a later plugin dropped it
        moments.push_back(
            {id, reading->time, samples - reading->samples, weight - reading->weight});
        samples = reading->samples;
        weight = reading->weight;
    }
}

} // namespace perfplug
