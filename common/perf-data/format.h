// SPDX-License-Identifier: MIT
// The numbers of perf's file format that the kernel's headers lack, or lacked until recently.
#pragma once

#include <linux/perf_event.h>

#include "common/base/bytes.h"

namespace perfplug {

constexpr uint64_t file_magic = 0x32454c4946524550; // "PERFILE2", if stored little-endian
constexpr size_t word_size = sizeof(uint64_t);
constexpr size_t pipe_header_size = 16;
constexpr size_t file_header_size = 104;
constexpr size_t section_size = 16; // an offset and a size
constexpr size_t record_header_size = sizeof(perf_event_header);
constexpr size_t max_record_size = UINT16_MAX;
constexpr uint32_t feature_bit_count = 256;

enum RecordType : uint32_t {
    RECORD_DEFERRED_CHAIN = 22,
    RECORD_ATTR = 64, // the first of those that perf writes itself
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_FINISHED_INIT = 82,
    RECORD_COMPRESSED2 = 83,
    RECORD_BPF_METADATA = 84,
    RECORD_SCHEDSTAT_CPU = 85,
    RECORD_SCHEDSTAT_DOMAIN = 86,
};

constexpr bool is_kernel_record(uint32_t type) {
    return type < RECORD_ATTR;
}

constexpr bool is_known_record(uint32_t type) {
    return (type >= PERF_RECORD_MMAP && type <= RECORD_DEFERRED_CHAIN) ||
           (type >= RECORD_ATTR && type <= RECORD_SCHEDSTAT_DOMAIN);
}

// In a pipe, these carry what a file has in its header.
constexpr bool stands_for_header(uint32_t type) {
    return type == RECORD_ATTR || type == RECORD_FEATURE || type == RECORD_TRACING_DATA;
}

// perf's HEADER_* numbers.
enum Feature : uint32_t {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID,
    FEATURE_HOSTNAME,
    FEATURE_OSRELEASE,
    FEATURE_VERSION,
    FEATURE_ARCH,
    FEATURE_NRCPUS,
    FEATURE_CPUDESC,
    FEATURE_CPUID,
    FEATURE_TOTAL_MEM,
    FEATURE_CMDLINE,
    FEATURE_EVENT_DESC,
    FEATURE_CPU_TOPOLOGY,
    FEATURE_NUMA_TOPOLOGY,
    FEATURE_BRANCH_STACK,
    FEATURE_PMU_MAPPINGS,
    FEATURE_GROUP_DESC,
    FEATURE_AUXTRACE,
    FEATURE_STAT,
    FEATURE_CACHE,
    FEATURE_SAMPLE_TIME,
    FEATURE_MEM_TOPOLOGY,
    FEATURE_CLOCKID,
    FEATURE_DIR_FORMAT,
    FEATURE_BPF_PROG_INFO,
    FEATURE_BPF_BTF,
    FEATURE_COMPRESSED,
    FEATURE_CPU_PMU_CAPS,
    FEATURE_CLOCK_DATA,
    FEATURE_HYBRID_TOPOLOGY,
    FEATURE_PMU_CAPS,
    FEATURE_CPU_DOMAIN_INFO, // the first that perf 6.1 to 6.12 don't know
    FEATURE_E_MACHINE,       // of some process, so FEATURE_ARCH says more of the kernel
    FEATURE_CLN_SIZE,        // of a cache line
    FEATURE_JIT_NAMES = 250, // our own, far from perf's; see features.h
    FEATURE_LOSSES,          // likewise; see losses.h
    FEATURE_CODE_NAMES,      // likewise; see code-names.h
};

// These say all by being there. In a pipe, any other that is empty marks the end of the list.
constexpr bool is_flag_feature(uint64_t number) {
    return number == FEATURE_BRANCH_STACK || number == FEATURE_STAT;
}

// The type of an EVENT_UPDATE record that names an event.
constexpr uint64_t update_of_name = 2;
// Those of our own, which perf skips: "pfltext1" and "pflname1".
constexpr uint64_t update_of_live_text = 0x3174786574'6c6670,
                   update_of_live_name = 0x31656d616e'6c6670;

// In a chain, before the cookie that stands for the user part.
constexpr uint64_t context_user_deferred = static_cast<uint64_t>(-640);
// The kernel walks a deferred user part into 4 KiB, less two words, whatever the event's limit.
constexpr size_t deferred_depth_limit = 510;
// In branch_sample_type: a word of counters for each branch follows the branch stack.
constexpr uint64_t branch_has_counters = uint64_t{1} << 19;

// The attr.wakeup_events of each event in a repaired file: "pfr1".
constexpr uint32_t repaired_mark = 0x70667231;

// The fields of a record's header, of which the caller has all eight bytes.
inline uint32_t record_type(const uint8_t* record, std::endian order) {
    return load<uint32_t>(record + offsetof(perf_event_header, type), order);
}

inline uint16_t record_misc(const uint8_t* record, std::endian order) {
    return load<uint16_t>(record + offsetof(perf_event_header, misc), order);
}

inline uint16_t record_size(const uint8_t* record, std::endian order) {
    return load<uint16_t>(record + offsetof(perf_event_header, size), order);
}

// What follows a record's header.
inline Cursor record_body(Bytes record, std::endian order) {
    return {record.subspan(record_header_size), order};
}

} // namespace perfplug
