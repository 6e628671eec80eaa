// SPDX-License-Identifier: MIT
// Which fields are printed for an event: perf's defaults, changed by -F.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/plugin/host.h"

namespace perfplug {

// Bits of a set.
enum Field : uint32_t {
    FIELD_COMM = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_CPU = 1 << 3,
    FIELD_MISC = 1 << 4,
    FIELD_TIME = 1 << 5,
    FIELD_PERIOD = 1 << 6,
    FIELD_EVENT = 1 << 7,
    FIELD_TRACE = 1 << 8,
    FIELD_ADDR = 1 << 9,
    FIELD_DATA_SRC = 1 << 10,
    FIELD_WEIGHT = 1 << 11,
    FIELD_INS_LAT = 1 << 12,
    FIELD_IP = 1 << 13,
    FIELD_SYM = 1 << 14,
    FIELD_SYMOFF = 1 << 15,
    FIELD_DSO = 1 << 16,
    FIELD_SRCLINE = 1 << 17,
    FIELD_UREGS = 1 << 18,
    FIELD_BRSTACK = 1 << 19,
    FIELD_BRSTACKSYM = 1 << 20,
    FIELD_BPF_OUTPUT = 1 << 21,
};
using Fields = uint32_t;

class FieldChoice {
public:
    FieldChoice();

    // Takes the value of one -F. Throws a UsageError.
    void apply(std::string_view argument);

    // Throws an Error if the event's samples lack a field that was asked for by name.
    void check(const perfplug_event& event) const;
    Fields fields_of(const perfplug_event& event, bool shows_chains, bool is_pipe) const;

private:
    // perf keeps one choice for each PERF_TYPE_*, and one for all other types.
    struct Choice {
        Fields fields = 0;
        Fields demanded = 0, declined = 0; // by a -F without a type
        bool is_default = true;
    };
    static constexpr size_t other_types = 6;

    const Choice& choice_for(const perfplug_event& event) const;
    void apply_to_type(size_t type, std::string_view list, bool names_type);

    std::array<Choice, other_types + 1> by_type_;
};

} // namespace perfplug
