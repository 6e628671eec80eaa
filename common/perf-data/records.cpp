// SPDX-License-Identifier: MIT
#include "common/perf-data/records.h"

#include "common/base/text.h"
#include "common/perf-data/attr.h"
#include "common/perf-data/features.h"

namespace perfplug {
namespace {

// A name that fills its field has no NUL.
std::string_view name_in(Cursor& body) {
    return body.padded_text(body.remaining());
}

// MMAP2 identifies the file by 24 bytes: device and inode, or a size, padding and a build id.
void decode_map_details(Cursor& body, uint16_t misc, MapRecord& map) {
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const size_t size = body.take(sizeof(uint32_t)).front();
        const Bytes id = body.take(max_build_id_size);
        map.build_id = to_hex(id.first(std::min(size, id.size())));
    } else {
        body.skip(2 * sizeof(uint32_t));
        map.inode = body.u64();
        map.inode_generation = body.u64();
    }
    body.skip(2 * sizeof(uint32_t)); // protection and flags
}

} // namespace

MapRecord decode_map(const Record& record, std::endian order) {
    Cursor body = record_body(record.data, order);
    MapRecord map;
    map.pid = body.read<int32_t>();
    map.tid = body.read<int32_t>();
    map.start = body.u64();
    map.size = body.u64();
    map.offset = body.u64();
    if (record.type == PERF_RECORD_MMAP2) decode_map_details(body, record.misc, map);
    // Not all who write MMAP2 records fill in the protection, but all mark data as such.
    map.is_executable = !(record.misc & PERF_RECORD_MISC_MMAP_DATA);
    map.path = name_in(body);
    return map;
}

CommRecord decode_comm(const Record& record, std::endian order) {
    Cursor body = record_body(record.data, order);
    return {body.read<int32_t>(), body.read<int32_t>(), name_in(body),
            (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
}

TaskRecord decode_task(const Record& record, std::endian order) {
    Cursor body = record_body(record.data, order);
    return {body.read<int32_t>(), body.read<int32_t>(), body.read<int32_t>(), body.read<int32_t>()};
}

KernelSymbolRecord decode_kernel_symbol(const Record& record, std::endian order) {
    Cursor body = record_body(record.data, order);
    return {body.u64(), body.u32(), body.u16() == PERF_RECORD_KSYMBOL_TYPE_BPF,
            (body.u16() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0, name_in(body)};
}

bool is_at_depth_limit(const Sample& sample, size_t frame_count) {
    const std::span<const uint64_t> chain = sample.chain;
    if (defers_user_chains(sample.event->attr))
        return chain.size() > deferred_depth_limit &&
               chain[chain.size() - deferred_depth_limit - 1] == PERF_CONTEXT_USER;
    // 0 leaves the limit to kernel.perf_event_max_stack, which a recording doesn't hold.
    const unsigned limit = sample.event->attr.sample_max_stack;
    return frame_count == (limit ? limit : PERF_MAX_STACK_DEPTH);
}

} // namespace perfplug
