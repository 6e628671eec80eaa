// SPDX-License-Identifier: MIT
#include "common/perf-data/live-name-records.h"

namespace perfplug {
namespace {

// perf takes the id 0 for its first event.
ByteBuilder& begin_update(ByteBuilder& record, uint64_t type) {
    return record.begin_record(RECORD_EVENT_UPDATE).u64(type).u64(0);
}

uint64_t type_of_update(Bytes record, std::endian order) {
    const bool is_update = record_type(record.data(), order) == RECORD_EVENT_UPDATE &&
                           record.size() >= record_header_size + word_size;
    return is_update ? record_body(record, order).u64() : 0;
}

Cursor body_of_update(Bytes record, std::endian order) {
    return {record, order, record_header_size + 2 * word_size};
}

} // namespace

Bytes encode(const LiveTextRecord& text, ByteBuilder& record) {
    return begin_update(record, update_of_live_text)
        .put(text.number)
        .text(text.text)
        .pad()
        .end_record();
}

Bytes encode(const LiveNameRecord& name, ByteBuilder& record) {
    begin_update(record, update_of_live_name);
    for (const uint32_t member : {name.number, name.kind, name.module, name.name, name.file,
                                  name.line, name.offset, name.inlined_into})
        record.put(member);
    return record.end_record();
}

std::optional<LiveTextRecord> decode_live_text(Bytes record, std::endian order) {
    if (type_of_update(record, order) != update_of_live_text) return std::nullopt;
    Cursor body = body_of_update(record, order);
    return LiveTextRecord{body.u32(), body.terminated_text()};
}

std::optional<LiveNameRecord> decode_live_name(Bytes record, std::endian order) {
    if (type_of_update(record, order) != update_of_live_name) return std::nullopt;
    Cursor body = body_of_update(record, order);
    return LiveNameRecord{body.u32(), body.u32(), body.u32(), body.u32(),
                          body.u32(), body.u32(), body.u32(), body.u32()};
}

bool defines_live_name(Bytes record, std::endian order) {
    const uint64_t type = type_of_update(record, order);
    return type == update_of_live_text || type == update_of_live_name;
}

} // namespace perfplug
