// SPDX-License-Identifier: MIT
// --where, compiled for one event by libtraceevent.
#pragma once

#include "plugins/tracepoint/condition.h"
#include "plugins/tracepoint/formats.h"

namespace perfplug::tracepoint {

// Counts CPU, which libtraceevent's filter gives to every event.
bool has_field(const EventFormat& format, const std::string& name);

class FieldFilter {
public:
    // A comparison of a field that the event lacks is false. Throws a UsageError if one doesn't
    // suit its field.
    FieldFilter(const Condition& condition, const EventFormat& format);

    bool matches(Payload& payload) const;

private:
    Handle<tep_event_filter, tep_filter_free> filter_;
};

} // namespace perfplug::tracepoint
