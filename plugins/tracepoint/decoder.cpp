// SPDX-License-Identifier: MIT
#include "plugins/tracepoint/decoder.h"

#include <linux/perf_event.h>

#include <utility>

#include "common/base/text.h"

namespace perfplug::tracepoint {

EventDecoder::EventDecoder(Host host, const TracingData& data, bool with_library_plugins)
    : host_(host), order_(data.order), formats_(data, with_library_plugins) {
    tep_set_function_resolver(&formats_.handle(), name_address, this);
}

// For %pS: gives the function's name, and moves the address to its start.
char* EventDecoder::name_address(void* decoder, unsigned long long* address, char** module) try {
    const Host& host = static_cast<EventDecoder*>(decoder)->host_;
    const FrameId frame = host.frame_at(0, *address, PERFPLUG_KERNEL, PERFPLUG_INTERRUPTED);
    const perfplug_symbol& symbol = host.symbol(frame, PERFPLUG_NAMES);
    *module = nullptr;
    if (symbol.name) *address -= symbol.offset;
    return const_cast<char*>(symbol.name);
} catch (const ServiceFailed&) { // must not pass through libtraceevent
    return nullptr;
}

const EventFormat* EventDecoder::format_of(const perfplug_event& event) const {
    return event.type == PERF_TYPE_TRACEPOINT ? formats_.find(event.config) : nullptr;
}

const EventFormat* EventDecoder::load(const perfplug_sample& sample) {
    const perfplug_event& event = *sample.event;
    if (event.type != PERF_TYPE_TRACEPOINT) return nullptr;
    const EventFormat* format = format_of(event);
    const Bytes raw = bytes_of(sample.raw, sample.raw_size);
    if (format && payload_.load(format->event, raw, order_, sample.cpu)) return format;

    Problems& problems = problems_[event.name];
    if (std::exchange(problems.last_unread_time, sample.time) != sample.time) ++problems.unread;
    problems.why_unread = !format       ? "its format is absent or damaged"
                          : raw.empty() ? "they have no payload; record with -R"
                                        : "their payloads don't fit its format";
    return nullptr;
}

std::string_view EventDecoder::text(const EventFormat& format) {
    if (const auto text = printer_.print(format.event, format.guard, payload_)) return *text;
    ++problems_[format.name].unprinted;
    return printer_.list_fields(format.event, payload_);
}

void EventDecoder::report_problems() const {
    for (const auto& [event, problems] : problems_) {
        if (problems.unread)
            host_.say(PERFPLUG_WARNING, "{} of {} could not be decoded: {}",
                      counted(problems.unread, "sample"), event, problems.why_unread);
        if (problems.unprinted)
            host_.say(PERFPLUG_WARNING,
                      "{} of {} printed as plain fields: the event's own format would have divided "
                      "by zero or read out of bounds",
                      counted(problems.unprinted, "sample"), event);
    }
}

} // namespace perfplug::tracepoint
