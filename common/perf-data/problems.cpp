// SPDX-License-Identifier: MIT
#include "common/perf-data/problems.h"

#include "common/base/text.h"

namespace perfplug {

void Problems::add_damage(std::string sentence) {
    constexpr size_t most_worth_reading = 16;
    if (damage.size() < most_worth_reading && std::ranges::find(damage, sentence) == damage.end())
        damage.push_back(std::move(sentence));
}

bool Problems::is_damaged() const {
    return !damage.empty() || malformed_records || samples_without_event || lost_chunks ||
           garbage_bytes;
}

std::vector<std::string> Problems::sentences(const Pace& pace) const {
    std::vector<std::string> all = damage;
    const auto tell = [&](uint64_t count, std::string_view noun, fmt::string_view format,
                          const std::string& how = "") {
        const std::string amount = counted(count, noun);
        if (count) all.push_back(fmt::vformat(format, fmt::make_format_args(amount, how)));
    };
    tell(garbage_bytes, "byte", "skipped {} of damaged data in which no record could be found");
    tell(lost_chunks, "compressed chunk", "lost the records of {} to damage");
    tell(malformed_records, "malformed record", "skipped {}");
    tell(samples_without_event, "sample", "skipped {} of events that the header doesn't list");
    tell(std::max(lost_records, lost_in_total), "sample",
         "the kernel lost {} to full buffers; record {}", pace.without_overflow());
    tell(lost_by_hardware, "sample", "the hardware lost {}; record {}", pace.slower());
    tell(throttles, "time",
         "the kernel throttled sampling {}; record {}, or raise "
         "kernel.perf_event_max_sample_rate",
         pace.slower());
    tell(cut_map_lists, "task",
         "perf gave up listing the maps of {}; record with a larger --proc-map-timeout");
    tell(trace_bytes, "byte",
         "{} of hardware trace were not decoded; perf can do that for perfplug: "
         "perf script --dlfilter perfplug.so --dlarg COMMAND");
    tell(unknown_records, "record", "skipped {} of unknown type, probably from a newer perf");
    tell(oversized_records, "record", "skipped {} above the size limit");
    tell(late_records, "record", "{} came too late to be put in time order");
    tell(unjoined_chains, "sample", "the deferred user stack of {} never came");
    if (was_interrupted) all.emplace_back("interrupted: the result covers what was read so far");
    return all;
}

} // namespace perfplug
