// SPDX-License-Identifier: MIT
#include "plugins/record/wall/sleeper-watch.h"

#include <algorithm>

namespace perfplug::record {

void SleeperWatch::on_switch_in(const Occasion& when) {
    uint64_t& time = threads_[when.tid].came_in;
    time = std::max(time, when.time);
}

void SleeperWatch::on_sleep(const Occasion& when) {
    Occasion& latest = threads_[when.tid].fell_asleep;
    if (when.time > latest.time) latest = when;
}

void SleeperWatch::on_leaving_sample(const Occasion& when) {
    uint64_t& time = threads_[when.tid].sampled;
    time = std::max(time, when.time);
}

void SleeperWatch::ask_for(const std::vector<Occasion>& threads) {
    constexpr size_t most_waiting = 1 << 20;
    const std::lock_guard lock(mutex_);
    if (asked_for_.size() < most_waiting)
        asked_for_.insert(asked_for_.end(), threads.begin(), threads.end());
}

// A read takes some 40 microseconds, so this rate takes a tenth of a CPU at most.
std::vector<Occasion> SleeperWatch::choose(uint64_t now, uint64_t latest_start) {
    constexpr size_t most_at_once = 64;
    constexpr uint64_t nanoseconds_a_read = 500'000;
    std::vector<Occasion> chosen;
    absl::erase_if(threads_, [&](const auto& entry) {
        const Thread& thread = entry.second;
        if (entry.first <= 0 || thread.fell_asleep.time <= thread.came_in ||
            thread.sampled > thread.came_in)
            return true;
        if (thread.fell_asleep.time <= latest_start) chosen.push_back(thread.fell_asleep);
        return false;
    });
    is_busy_ = !threads_.empty();
    const auto affordable = std::min<uint64_t>(
        {chosen.size(), most_at_once, (now - std::min(now, latest_choice_)) / nanoseconds_a_read});
    std::ranges::partial_sort(chosen, chosen.begin() + ptrdiff_t(affordable), {}, &Occasion::time);
    chosen.resize(affordable);
    for (const Occasion& thread : chosen) threads_.erase(thread.tid);
    if (affordable) latest_choice_ = now;

    const std::lock_guard lock(mutex_);
    is_busy_ |= !asked_for_.empty();
    for (size_t i = 0; i < most_at_once && !asked_for_.empty(); ++i, asked_for_.pop_front())
        chosen.push_back(asked_for_.front());
    return chosen;
}

} // namespace perfplug::record
