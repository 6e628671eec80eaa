// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/switch-watch.h"

#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {

void SwitchWatch::take(Bytes record, const Occasion& when) {
    if (looks_away_) return;
    ++records_[when.cpu];
    const uint16_t misc = record_misc(record.data(), std::endian::native);
    switch (record_type(record.data(), std::endian::native)) {
    case PERF_RECORD_SWITCH:
        if (misc & PERF_RECORD_MISC_SWITCH_OUT) return ledger_.on_switch_out(when);
        return ledger_.on_switch_in(when);
    case PERF_RECORD_COMM:
        if (misc & PERF_RECORD_MISC_COMM_EXEC) ledger_.on_exec(when);
        return;
    case PERF_RECORD_EXIT: return ledger_.on_exit(when);
    default: return;
    }
}

// At that rate of records, they take 2% of a CPU.
void SwitchWatch::review(clockid_t clock) {
    constexpr std::chrono::milliseconds window(50), time_away(2000);
    constexpr uint64_t most_in_window = 2000;
    const Clock::time_point now = Clock::now();
    const bool are_too_many = may_look_away_ && std::ranges::any_of(records_, [](const auto& cpu) {
                                  return cpu.second > most_in_window;
                              });
    if (!are_too_many && now < since_ + (looks_away_ ? time_away : window)) return;
    if (are_too_many || looks_away_) {
        looks_away_ = are_too_many;
        open_.enable_switches(!looks_away_);
        for (const OpenEvents::Buffer& buffer : open_.buffers(Channel::switches))
            looks_away_ ? ledger_.lose_sight(buffer.cpu)
                        : ledger_.regain_sight(buffer.cpu, time_by(clock));
    }
    since_ = now;
    records_.clear();
}

} // namespace perfplug::record
