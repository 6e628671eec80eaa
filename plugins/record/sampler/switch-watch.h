// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>

#include "plugins/record/sampler/open-events.h"
#include "plugins/record/sampler/time-ledger.h"

namespace perfplug::record {

// Passes the records of switches on to a ledger. Each switch costs the program about a microsecond,
// so where they are very many it looks away for a while.
class SwitchWatch {
public:
    SwitchWatch(OpenEvents& open, TimeLedger& ledger, bool may_look_away)
        : open_(open), ledger_(ledger), may_look_away_(may_look_away) {}

    void take(Bytes record, const Occasion& when);
    // After each draining of the buffers. `clock` is that of the samples.
    void review(clockid_t clock);

private:
    using Clock = std::chrono::steady_clock;

    OpenEvents& open_;
    TimeLedger& ledger_;
    bool may_look_away_, looks_away_ = false;
    Clock::time_point since_ = Clock::now();
    HashMap<uint32_t, uint64_t> records_; // by CPU, since then
};

} // namespace perfplug::record
