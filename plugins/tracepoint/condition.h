// SPDX-License-Identifier: MIT
// The text of --where, parsed. libtraceevent's own parser would take a misspelt field for false,
// give && no precedence over ||, and refuse negative numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

} // namespace perfplug::tracepoint
