// SPDX-License-Identifier: MIT
#pragma once

#include <deque>
#include <mutex>

#include "plugins/record/sampler/time-ledger.h"

namespace perfplug::record {

// Chooses the threads whose stacks are to be read from outside: those that fell asleep without a
// sample. The records of different CPUs come in no order.
class SleeperWatch {
public:
    void on_switch_in(const Occasion& when);
    void on_sleep(const Occasion& when);
    void on_leaving_sample(const Occasion& when);
    // These are chosen whatever they do. Any thread may call it.
    void ask_for(const std::vector<Occasion>& threads);

    // Each sleep is chosen once, the oldest first, unless it began after `latest_start`.
    std::vector<Occasion> choose(uint64_t now, uint64_t latest_start);
    // The latest choice had something to choose from.
    bool is_busy() const { return is_busy_; }

private:
    struct Thread {
        Occasion fell_asleep;
        uint64_t came_in = 0, sampled = 0;
    };

    HashMap<int32_t, Thread> threads_; // only those that may need it
    uint64_t latest_choice_ = 0;
    bool is_busy_ = true;

    std::mutex mutex_;
    std::deque<Occasion> asked_for_;
};

} // namespace perfplug::record
