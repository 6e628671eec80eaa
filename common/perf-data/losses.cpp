// SPDX-License-Identifier: MIT
#include "common/perf-data/losses.h"

#include "common/perf-data/byte-builder.h"
#include "common/perf-data/off-cpu-event.h"

namespace perfplug {

std::vector<uint8_t> encode_losses(const Losses& losses, std::endian order) {
    return ByteBuilder(order)
        .u64(losses.recorded)
        .u64(losses.damaged)
        .u64(losses.is_cut_off)
        .take();
}

Losses decode_losses(Cursor& section) {
    Losses losses;
    losses.recorded = std::min(section.u64(), most_lost_samples);
    losses.damaged = std::min(section.u64(), most_lost_samples);
    losses.is_cut_off = section.u64() != 0;
    return losses;
}

void Pace::add_event(const perf_event_attr& attr, std::string_view name) {
    const bool is_software = attr.type == PERF_TYPE_SOFTWARE;
    if (is_software && attr.config == PERF_COUNT_SW_DUMMY) return;
    // Skipping some of these would not thin the profile, but falsify it: each sleep has a length.
    const bool is_occurrence = attr.type == PERF_TYPE_TRACEPOINT ||
                               (is_software && attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES);
    if (name == off_cpu_event_name || (is_occurrence && !attr.freq && attr.sample_period <= 1))
        takes_every_occurrence_ = true;
    else if (attr.freq)
        has_rate_ = true;
    else if (attr.sample_period)
        has_period_ = true;
}

std::string Pace::slower() const {
    if (has_rate_) return "with a lower -F";
    return has_period_ ? "with a larger -c" : "fewer threads (-p, -t)";
}

// Where there are both kinds of event, bursts of occurrences are what fills a buffer.
std::string Pace::without_overflow() const {
    if (takes_every_occurrence_ || !(has_rate_ || has_period_))
        return "with a larger -m, or fewer threads (-p, -t)";
    return has_rate_ ? "with a larger -m or a lower -F" : "with a larger -m or a larger -c";
}

} // namespace perfplug
