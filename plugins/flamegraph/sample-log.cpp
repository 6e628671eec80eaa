// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/sample-log.h"

#include <bit>
#include <utility>

#include "common/base/prefetch.h"

namespace perfplug {
namespace {

// Divides the slice length of this duration, and of every longer one.
uint64_t grain_of(uint64_t duration) {
    uint64_t grain = 1;
    while (grain * 10 <= duration / most_slices) grain *= 10;
    return grain;
}

// The edges of spans are multiples of this, which divides a slice. The last digits of very many
// would outweigh all the rest of the page.
uint64_t step_of_spans(uint64_t slice, size_t count) {
    constexpr uint64_t most_bits = 8'000'000, fewest_steps = 500;
    if (count * std::bit_width(slice) <= most_bits || slice < fewest_steps) return 1;
    uint64_t step = slice / fewest_steps;
    while (step % 10 == 0 && count * std::bit_width(10 * (slice / step)) <= most_bits) step /= 10;
    return step;
}

} // namespace

uint64_t slice_length(uint64_t duration) {
    const uint64_t grain = grain_of(duration);
    for (const uint64_t factor : {1, 2, 5})
        if (duration / (grain * factor) < most_slices) return grain * factor;
    return grain * 10;
}

void cut_spans_at_slices(Graph& graph) {
    if (std::ranges::none_of(graph.events, &GraphEvent::has_spans)) return;
    const uint64_t length = slice_length(graph.duration);
    const uint64_t step = step_of_spans(length, graph.moments.size());
    for (size_t index = graph.moments.size(); index-- > 0;) {
        Moment& moment = graph.moments[index];
        if (!moment.is_span) {
            // One odd weight, as of a sample without a period, would spoil the unit of all.
            if (graph.events[graph.tallies[moment.tally].event].has_spans)
                moment.weight -= moment.weight % step;
            continue;
        }
        // Rounding the edges, not the lengths, keeps a thread's spans end to end.
        const uint64_t start = moment.time / step * step;
        const uint64_t end = (moment.time + moment.weight) / step * step;
        moment.time = start;
        moment.weight = std::min(end - start, length - start % length);
        if (const uint64_t edge = start + moment.weight; edge < end)
            graph.moments.push_back({moment.tally, 0, edge, true, end - edge});
    }
}

void SampleLog::add(const perfplug_sample& sample) {
    // An event may have no times, and perf gives the samples of --off-cpu times just short of 2^64.
    // They count as the first.
    const uint64_t time = sample.time <= INT64_MAX ? sample.time : 0;
    if (end_ == 0) start_ = time;
    if (sample.duration && sample.duration <= time)
        start_ = std::min(start_, time - sample.duration);
    end_ = std::max(end_, time);
    const bool is_span = sample.state && time && sample.duration == sample.weight;
    readings_.push_back({sample.tally, time, is_span, sample.tally->samples, sample.tally->weight});
    tally_count_ += sample.tally->samples == 0;
    if (readings_.size() >= std::max(limit_, 4 * tally_count_)) thin_out();
}

// Memory must follow the distinct stacks, not the samples. One reading in a grain is enough: the
// last, with the counts of the first. A span that is longer than a grain keeps its own.
void SampleLog::thin_out() {
    const uint64_t grain = grain_of(since_start(end_));
    HashMap<const perfplug_tally*, Reading*> latest;
    for (Reading& reading : readings_) {
        Reading* earlier = std::exchange(latest[reading.tally], &reading);
        if (!earlier || since_start(earlier->time) / grain != since_start(reading.time) / grain ||
            (earlier->is_span && reading.weight - earlier->weight > grain))
            continue;
        reading.samples = earlier->samples;
        reading.weight = earlier->weight;
        earlier->tally = nullptr;
    }
    std::erase_if(readings_, [](const Reading& reading) { return !reading.tally; });
    limit_ = std::max(limit_, 4 * readings_.size());
}

// The latest first. The moments take over the memory of the readings.
void SampleLog::move_into(Graph& graph) {
    constexpr size_t look_ahead = 16;
    struct Remainder {
        uint32_t tally; // in the graph
        Amount amount;
    };
    LargeMap<const perfplug_tally*, Remainder> remainders;
    remainders.reserve(numbers_.size());
    for (size_t i = 0; i < numbers_.size(); ++i) {
        if (i + look_ahead < numbers_.size())
            prefetch_entry(remainders, numbers_[i + look_ahead].first);
        const auto [tally, id] = numbers_[i];
        remainders[tally] = {id, {graph.tallies[id].weight, graph.tallies[id].samples}};
    }
    // A sample may sum short spans that lay between others. Each then ends where the next of its
    // thread starts, so that no time holds more of a thread than it is long.
    HashMap<std::pair<uint32_t, int32_t>, uint64_t> next_starts; // by event and tid
    for (; !readings_.empty(); readings_.pop_back()) {
        if (readings_.size() >= look_ahead)
            prefetch_entry(remainders, readings_.end()[-ptrdiff_t(look_ahead)].tally);
        const Reading& reading = readings_.back();
        const auto found = remainders.find(reading.tally);
        if (found == remainders.end()) continue;
        auto& [id, left] = found->second;
        if (left.samples == reading.samples) continue; // a later plugin dropped it
        const uint64_t weight = left.weight - reading.weight;
        uint64_t time = since_start(reading.time), last = time;
        // No span is longer than the recording, unless a plugin has changed its weight.
        const bool is_span = reading.is_span && weight <= since_start(end_);
        if (is_span) {
            const Tally& tally = graph.tallies[id];
            graph.events[tally.event].has_spans = true;
            uint64_t& next =
                next_starts.try_emplace({tally.event, graph.threads[tally.thread].tid}, time)
                    .first->second;
            const uint64_t end = std::max(std::min(time, next), weight);
            next = time = end - weight;
            last = end - (weight > 0);
        }
        graph.moments.push_back(
            {id, uint32_t(left.samples - reading.samples), time, is_span, weight});
        graph.duration = std::max(graph.duration, last);
        left = {reading.weight, reading.samples};
    }
}

} // namespace perfplug
