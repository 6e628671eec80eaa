// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/plain-switches.h"

#include "common/base/text.h"
#include "common/perf-data/off-cpu-event.h"

namespace perfplug::tracepoint {

bool PlainSwitches::can_weigh(const perfplug_event* event) {
    return event->name == off_cpu_event_name ||
           (event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CONTEXT_SWITCHES);
}

bool PlainSwitches::weigh(perfplug_sample& sample) {
    if (!can_weigh(sample.event)) {
        ++of_other_events_;
        return false;
    }
    if (sample.event->name == off_cpu_event_name) {
        sample.weight = sample.period;
        return true;
    }
    if (sample.thread->tid <= 0) return false; // the idle task, or a thread that has exited
    if (sample.period > 1) unsampled_ += sample.period - 1;
    sample.weight = 0;
    waits_.begin(sample.thread->tid, sample);
    return true;
}

void PlainSwitches::finish() const {
    if (of_other_events_)
        host_.say(PERFPLUG_NOTE, "left out for lack of an off-CPU time: {} of other events",
                  counted(of_other_events_, "sample"));
    waits_.finish();
    if (unsampled_)
        host_.say(PERFPLUG_WARNING,
                  "perf took no sample of about {}, which weigh nothing; record with -c 1",
                  counted(unsampled_, "wait"));
}

} // namespace perfplug::tracepoint
