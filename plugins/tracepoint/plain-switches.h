// SPDX-License-Identifier: MIT
// --weight off-cpu without tracepoints: from samples of context-switches, or from those of an
// --off-cpu recording, whose periods are the times already.
#pragma once

#include "plugins/tracepoint/waits.h"

namespace perfplug::tracepoint {

class PlainSwitches {
public:
    static constexpr const char* recipe =
        "perf record -g -e context-switches -c 1 --switch-events, or perfplug record --off-cpu";

    static bool can_weigh(const perfplug_event* event);

    PlainSwitches(Host host, std::endian order) : host_(host), waits_(host, order, recipe) {}

    // False to drop the sample.
    bool weigh(perfplug_sample& sample);
    void observe(const perfplug_record& record) { waits_.observe(record); }
    void finish() const;

private:
    Host host_;
    Waits waits_;
    uint64_t unsampled_ = 0, of_other_events_ = 0;
};

} // namespace perfplug::tracepoint
