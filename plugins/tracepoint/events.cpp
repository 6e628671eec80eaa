// SPDX-License-Identifier: MIT
// `perfplug events`: lists a recording's events, and the fields of its tracepoints.
#include "common/base/text.h"
#include "common/perf-data/format.h"
#include "common/plugin/define-plugin.h"
#include "plugins/tracepoint/formats.h"
#include "plugins/tracepoint/payload.h"

namespace perfplug::tracepoint {
namespace {

class EventList {
public:
    explicit EventList(Host host) : host_(host) {}

    void command(Operands) {
        is_command_ = true;
        host_.read();
    }

    int begin(const perfplug_recording& recording) {
        recording_ = &recording;
        return is_command_ ? PERFPLUG_OK : PERFPLUG_SKIP;
    }

    // Only now are all of a pipe's events known.
    void finish(const perfplug_profile& profile) {
        std::vector<uint64_t> samples(recording_->event_count);
        for (const perfplug_tally* tally : tallies_of(profile))
            samples[tally->event->id] += tally->samples;
        std::optional<Formats> formats;
        if (const Bytes section = host_.feature(FEATURE_TRACING_DATA); !section.empty())
            formats.emplace(parse_tracing_data(section), false);
        for (const perfplug_event* event : events_of(*recording_)) {
            host_.print("{}: {}\n", printable(event->name), counted(samples[event->id], "sample"));
            if (event->type == PERF_TYPE_TRACEPOINT)
                print_fields(*event, formats ? formats->find(event->config) : nullptr);
        }
    }

private:
    void print_fields(const perfplug_event& event, const EventFormat* format) const {
        if (!format)
            return host_.say(PERFPLUG_WARNING, "the recording lacks the format of {}", event.name);
        for (const Field* field : fields_of(format->event))
            host_.print("  {:24} {}\n", printable(field->name), printable(field->type));
    }

    Host host_;
    bool is_command_ = false;
    const perfplug_recording* recording_ = nullptr;
};

} // namespace
} // namespace perfplug::tracepoint

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::tracepoint::EventList>({
    .name = "events",
    .summary = "list a recording's events, and the fields of its tracepoints",
    .needs = PERFPLUG_RECORDS,
    .traits = PERFPLUG_KERNEL_ONLY,
});
