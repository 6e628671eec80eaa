// SPDX-License-Identifier: MIT
// Records, decoded. Views point into the reader's buffers and last until its next record.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/perf-data/format.h"
#include "common/perf-data/header.h"

namespace perfplug {

// Words are in our byte order; `raw` and `user_stack` are in the recording's.
struct Sample {
    const Event* event = nullptr;
    int32_t pid = -1, tid = -1;
    uint32_t cpu = UINT32_MAX;
    uint16_t misc = 0;
    uint8_t registers_abi = 0;
    uint8_t state = 0; // the perfplug_state that its id stands for
    uint64_t time = 0, period = 0, ip = 0, addr = 0, data_src = 0;
    uint64_t weight = 0; // with PERF_SAMPLE_WEIGHT_STRUCT, the low 32 bits are the latency
    // A chain is a kernel part, a leaf in user code and its callers. The leaf varies most, so the
    // hash is of the other two.
    uint64_t user_leaf = 0, parts_hash[2] = {};
    std::span<const uint64_t> chain;     // with context markers, and its deferred part or trailer
    std::span<const uint64_t> branches;  // three words each
    std::span<const uint64_t> registers; // of user mode
    Bytes raw, user_stack;               // only the part of the stack that the kernel filled
};

// Whether the kernel stopped walking because the chain, of this many frames, was full.
bool is_at_depth_limit(const Sample& sample, size_t frame_count);

struct Record {
    uint32_t type = 0;
    uint16_t misc = 0;
    Bytes data; // from its header on, with any payload that the header's size doesn't count
    uint64_t time = 0;
    int32_t pid = -1, tid = -1;
    // One for a sample record; with a group read (:S), one for each member that has counted.
    std::span<const Sample> samples;
};

// With only what its header tells.
inline Record record_in(Bytes data, std::endian order) {
    return {record_type(data.data(), order), record_misc(data.data(), order), data, 0, -1, -1, {}};
}

// These decoders throw OutOfBounds if the record is too short.

struct MapRecord { // MMAP or MMAP2
    int32_t pid = -1, tid = -1;
    uint64_t start = 0, size = 0, offset = 0;
    std::string_view path;
    std::string build_id; // in hex, if the record holds one
    bool is_executable = true;
    uint64_t inode = 0, inode_generation = 0; // in place of a build id
};
MapRecord decode_map(const Record& record, std::endian order);

struct CommRecord {
    int32_t pid = -1, tid = -1;
    std::string_view name;
    bool is_exec = false;
};
CommRecord decode_comm(const Record& record, std::endian order);

struct TaskRecord { // FORK or EXIT
    int32_t pid = -1, parent_pid = -1, tid = -1, parent_tid = -1;
};
TaskRecord decode_task(const Record& record, std::endian order);

struct KernelSymbolRecord { // KSYMBOL
    uint64_t address = 0;
    uint32_t size = 0;
    bool is_bpf = false, is_removal = false;
    std::string_view name;
};
KernelSymbolRecord decode_kernel_symbol(const Record& record, std::endian order);

} // namespace perfplug
