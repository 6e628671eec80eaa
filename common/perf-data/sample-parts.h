// SPDX-License-Identifier: MIT
// The layout of a sample record, for those who read it and those who rewrite it.
#pragma once

#include "common/perf-data/format.h"

namespace perfplug {

constexpr size_t branch_words = sizeof(perf_branch_entry) / word_size;

// The size of some one-word fields, given as bits.
constexpr size_t size_of_fields(uint64_t bits) {
    return std::popcount(bits) * word_size;
}

// PERF_SAMPLE_READ: one counter, or those of a group.
struct CounterValues {
    Bytes entries; // each begins with its value
    size_t entry_size = 0, id_offset = 0;
};

inline CounterValues take_counts(Cursor& cursor, uint64_t read_format) {
    const size_t times = size_of_fields(
        read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    const size_t entry =
        word_size + size_of_fields(read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    if (!(read_format & PERF_FORMAT_GROUP))
        return {cursor.take(entry + times), entry + times, word_size + times};
    const uint64_t count = cursor.u64();
    cursor.skip(times);
    return {cursor.take_array(count, entry), entry, word_size};
}

inline Bytes take_chain(Cursor& cursor) {
    return cursor.take_array(cursor.u64(), word_size);
}

inline Bytes take_raw(Cursor& cursor) {
    return cursor.take(cursor.u32());
}

inline Bytes take_branches(Cursor& cursor, uint64_t branch_sample_type) {
    const uint64_t count = cursor.u64();
    if (branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) cursor.skip(word_size);
    const Bytes entries = cursor.take_array(count, sizeof(perf_branch_entry));
    if (branch_sample_type & branch_has_counters) cursor.take_array(count, word_size);
    return entries;
}

struct SampledRegisters {
    uint64_t abi = PERF_SAMPLE_REGS_ABI_NONE;
    Bytes values;
};

inline SampledRegisters take_registers(Cursor& cursor, uint64_t mask) {
    const uint64_t abi = cursor.u64();
    return {abi, cursor.take(abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : size_of_fields(mask))};
}

// Only the part that the kernel filled.
inline Bytes take_user_stack(Cursor& cursor) {
    const Bytes dump = cursor.take(cursor.u64());
    return dump.empty() ? dump : Cursor(dump, cursor.order()).take(cursor.u64());
}

} // namespace perfplug
