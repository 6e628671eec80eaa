// SPDX-License-Identifier: MIT
// A recording and its current sample, in the structs that plugins see.
#pragma once

#include "host/process/processes.h"
#include "host/stacks/spans.h"

namespace perfplug {

// An event that doesn't count, such as an old tracepoint, still happened once.
inline uint64_t weight_of(const Sample& sample, bool weighs_by_period) {
    return weighs_by_period && sample.period ? sample.period : 1;
}

class AbiViews {
public:
    // `header` and `spans` must outlive it.
    AbiViews(const Header& header, const Spans& spans, Memory& memory);

    const perfplug_recording& recording() const { return recording_; }
    // A pipe may announce an event at any time.
    void add_new_events();

    const perfplug_event& event_of(const Sample& sample) {
        if (sample.event->index >= events_.size()) add_new_events();
        return *events_[sample.event->index];
    }

    // As yet without a stack.
    perfplug_sample& set_sample(const Sample& sample, const Task& task, bool weighs_by_period);
    perfplug_sample& set_sample(const perfplug_sample& earlier) { return sample_ = earlier; }
    perfplug_record record(const Record& record) const;

private:
    const Header& header_;
    const Spans& spans_;
    Arena arena_;
    std::vector<const perfplug_event*> events_;
    perfplug_recording recording_{};
    perfplug_sample sample_{};
};

} // namespace perfplug
