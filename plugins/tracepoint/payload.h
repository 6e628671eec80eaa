// SPDX-License-Identifier: MIT
// A sample's payload, made fit for libtraceevent, which checks no bounds and converts the byte
// order in only some places.
#pragma once

#include <event-parse.h>
#include <perfplug/plugin.h>

#include <vector>

#include "common/base/bytes.h"

namespace perfplug::tracepoint {

using Field = tep_format_field;

// The common ones first.
std::vector<const Field*> fields_of(const tep_event& event);

bool is_number(const Field& field);
bool is_text(const Field& field);

class Payload {
public:
    // The kernel makes no payload larger, so no true count, index or width is either.
    static constexpr uint64_t max_count = 8192;

    Payload();

    // Copies `raw`, in our byte order. False unless it is of this event and holds all its fields.
    bool load(const tep_event& event, Bytes raw, std::endian order, uint32_t cpu);

    tep_record& record() { return record_; }
    // For a field that is_number(); sign-extended if it is signed.
    uint64_t number(const Field& field) const;
    void describe(const Field& field, perfplug_value& value) const;

private:
    struct Extent {
        uint64_t offset, size;
    };

    bool accept(const Field& field, bool is_foreign);
    bool holds(Extent extent) const { return extent.offset + extent.size <= size(); }
    uint64_t size() const { return static_cast<uint64_t>(record_.size); }
    Extent content_of(const Field& field) const;
    void swap(Extent extent, size_t width);

    // Zeros follow the payload, as far as any offset, length and index can reach.
    std::vector<uint8_t> buffer_;
    tep_record record_{};
};

} // namespace perfplug::tracepoint
