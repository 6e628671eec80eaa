// SPDX-License-Identifier: MIT
// How live names are stored. docs/repaired-files.md is the specification.
#pragma once

#include <optional>

#include "common/perf-data/byte-builder.h"

namespace perfplug {

// Texts and names each count from 1, and come before their first use. 0 is none.
struct LiveTextRecord {
    uint32_t number = 0;
    std::string_view text;
};

struct LiveNameRecord {
    uint32_t number = 0;
    uint32_t kind = 0;                       // enum perfplug_module_kind
    uint32_t module = 0, name = 0, file = 0; // texts
    uint32_t line = 0, offset = 0;
    uint32_t inlined_into = 0; // a name
};

// A longer one is cut.
constexpr size_t longest_live_text = 4096;

// The result lasts as long as the builder is left alone.
Bytes encode(const LiveTextRecord& text, ByteBuilder& record);
Bytes encode(const LiveNameRecord& name, ByteBuilder& record);
// Nothing for any other record. Both throw OutOfBounds if it is too short.
std::optional<LiveTextRecord> decode_live_text(Bytes record, std::endian order);
std::optional<LiveNameRecord> decode_live_name(Bytes record, std::endian order);
bool defines_live_name(Bytes record, std::endian order);

} // namespace perfplug
