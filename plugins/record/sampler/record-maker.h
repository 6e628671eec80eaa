// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include "common/perf-data/byte-builder.h"
#include "common/perf-data/records.h"
#include "plugins/record/sampler/time-ledger.h"

namespace perfplug::record {

// The `misc` of a COMM record for a task that is not recorded.
constexpr uint16_t names_stranger = PERF_RECORD_MISC_KERNEL;

// Its event's sample_type says which of these a sample gets.
struct MadeSample {
    Occasion when;
    uint64_t id = 0, period = 0, address = 0;
    std::span<const uint64_t> chain{}; // it starts with a context
    uint64_t registers_abi = PERF_SAMPLE_REGS_ABI_NONE;
    std::span<const uint64_t> registers{};
    Bytes stack{};
};

// Makes records as the kernel would have for an event. Each lasts until the next call.
class RecordMaker {
public:
    explicit RecordMaker(const Event& event) : event_(event) {}

    // For a task that exists already.
    Bytes fork(const TaskRecord& task);
    Bytes comm(const Occasion& when, std::string_view name, uint16_t misc = 0);
    // `mode` is PERF_RECORD_MISC_USER or _KERNEL.
    Bytes map(const MapRecord& map, uint16_t mode, const Occasion& when = {});
    Bytes bpf_symbol(uint64_t address, uint32_t size, std::string_view name);
    Bytes bpf_load(uint32_t program_id, Bytes tag);
    Bytes lost(const Occasion& when, uint64_t count);
    // It tells nothing but the time.
    Bytes idle_switch(uint64_t time);
    Bytes sample(const MadeSample& sample);
    Bytes unsampled(const Occasion& when, uint64_t period,
                    perfplug_state state = PERFPLUG_NO_STATE);
    // One of perf's, which has only a header.
    Bytes marker(RecordType type) { return record_.begin_record(type).end_record(); }

private:
    Bytes end_with(const Occasion& when);

    const Event& event_;
    ByteBuilder record_{std::endian::native};
};

} // namespace perfplug::record
