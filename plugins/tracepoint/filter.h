// SPDX-License-Identifier: MIT
// --where: parsed by us, and compiled for each event by libtraceevent. Its own parser would take a
// misspelt field for false, give && no precedence over ||, and refuse negative numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/tracepoint/formats.h"

namespace perfplug::tracepoint {

struct Comparison {
    std::string field, relation, value;
    bool is_quoted = false;
};

struct Condition {
    enum class Kind { comparison, negation, all, any };

    Kind kind = Kind::comparison;
    Comparison comparison;
    std::vector<Condition> parts;
};

// Throws a UsageError that says what was expected, and where.
Condition parse_condition(std::string_view text);

std::vector<const Comparison*> comparisons_in(const Condition& condition);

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
