// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/byte-builder.h"
#include "common/perf-data/records.h"
#include "plugins/record/sampler/time-ledger.h"

namespace perfplug::record {

// Makes records as the kernel would have for an event. Each lasts until the next call.
class RecordMaker {
public:
    explicit RecordMaker(const Event& event) : event_(event) {}

    // For a task that exists already.
    Bytes fork(const TaskRecord& task);
    Bytes comm(const Occasion& when, std::string_view name);
    // `mode` is PERF_RECORD_MISC_USER or _KERNEL.
    Bytes map(const MapRecord& map, uint16_t mode, const Occasion& when = {});
    Bytes bpf_symbol(uint64_t address, uint32_t size, std::string_view name);
    Bytes bpf_load(uint32_t program_id, Bytes tag);
    Bytes lost(const Occasion& when, uint64_t count);
    Bytes unsampled(const Occasion& when, uint64_t period);
    // One of perf's, which has only a header.
    Bytes marker(RecordType type) { return record_.begin_record(type).end_record(); }

private:
    Bytes end_with(const Occasion& when);

    const Event& event_;
    ByteBuilder record_{std::endian::native};
};

} // namespace perfplug::record
