// SPDX-License-Identifier: MIT
// The layouts are those of <linux/perf_event.h>.
#include "plugins/record/sampler/record-maker.h"

#include <sys/mman.h>

#include "common/perf-data/features.h"
#include "common/perf-data/repaired-chain.h"
#include "common/perf-data/wall-time.h"

namespace perfplug::record {

// A time of 0 puts a record before all others.
Bytes RecordMaker::end_with(const Occasion& when) {
    const uint64_t fields = event_.attr.sample_type,
                   id = event_.ids.empty() ? 0 : event_.ids.front();
    record_.put(when.pid).put(when.tid).u64(when.time);
    if (fields & PERF_SAMPLE_ID) record_.u64(id);
    if (fields & PERF_SAMPLE_STREAM_ID) record_.u64(id);
    if (fields & PERF_SAMPLE_CPU) record_.put(when.cpu).pad();
    if (fields & PERF_SAMPLE_IDENTIFIER) record_.u64(id);
    return record_.end_record();
}

// With FORK_EXEC, a process doesn't get a copy of its parent's mappings.
Bytes RecordMaker::fork(const TaskRecord& task) {
    record_.begin_record(PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);
    record_.put(task.pid).put(task.parent_pid).put(task.tid).put(task.parent_tid).u64(0);
    return end_with({});
}

Bytes RecordMaker::comm(const Occasion& when, std::string_view name, uint16_t misc) {
    record_.begin_record(PERF_RECORD_COMM, misc).put(when.pid).put(when.tid).text(name).pad();
    return end_with(when);
}

Bytes RecordMaker::map(const MapRecord& map, uint16_t mode, const Occasion& when) {
    const uint8_t id_size = build_id_size(map.build_id);
    record_.begin_record(PERF_RECORD_MMAP2, mode | (id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
    record_.put(map.pid).put(map.tid).u64(map.start).u64(map.size).u64(map.offset);
    if (id_size)
        record_.put(id_size).zeros(3).append(build_id_bytes(map.build_id));
    else
        record_.u64(0).u64(map.inode).u64(map.inode_generation); // after the device
    record_.put<uint32_t>(PROT_READ | PROT_EXEC).put<uint32_t>(MAP_PRIVATE);
    record_.text(map.path.substr(0, PATH_MAX)).pad();
    return end_with(when);
}

Bytes RecordMaker::bpf_symbol(uint64_t address, uint32_t size, std::string_view name) {
    record_.begin_record(PERF_RECORD_KSYMBOL).u64(address).put(size);
    record_.put<uint16_t>(PERF_RECORD_KSYMBOL_TYPE_BPF).put<uint16_t>(0).text(name).pad();
    return end_with({});
}

Bytes RecordMaker::bpf_load(uint32_t program_id, Bytes tag) {
    record_.begin_record(PERF_RECORD_BPF_EVENT).put<uint16_t>(PERF_BPF_EVENT_PROG_LOAD);
    record_.put<uint16_t>(0).put(program_id).append(tag);
    return end_with({});
}

Bytes RecordMaker::lost(const Occasion& when, uint64_t count) {
    record_.begin_record(PERF_RECORD_LOST).u64(event_.ids.front()).u64(count);
    return end_with(when);
}

Bytes RecordMaker::idle_switch(uint64_t time) {
    record_.begin_record(PERF_RECORD_SWITCH);
    return end_with({.time = time});
}

Bytes RecordMaker::sample(const MadeSample& sample) {
    const uint64_t fields = event_.attr.sample_type;
    const Occasion& when = sample.when;
    const auto leaf =
        std::ranges::find_if(sample.chain, [](uint64_t entry) { return entry < PERF_CONTEXT_MAX; });
    const bool is_in_user_mode = !sample.chain.empty() && sample.chain[0] == PERF_CONTEXT_USER;
    record_.begin_record(PERF_RECORD_SAMPLE,
                         is_in_user_mode ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);
    record_.u64(sample.id).u64(leaf == sample.chain.end() ? 0 : *leaf);
    record_.put(when.pid).put(when.tid).u64(when.time);
    if (fields & PERF_SAMPLE_ADDR) record_.u64(sample.address);
    if (fields & PERF_SAMPLE_CPU) record_.put(when.cpu).pad();
    if (fields & PERF_SAMPLE_PERIOD) record_.u64(sample.period);
    record_.u64(sample.chain.size()).words(sample.chain);
    if (fields & PERF_SAMPLE_REGS_USER) record_.u64(sample.registers_abi).words(sample.registers);
    if (fields & PERF_SAMPLE_STACK_USER) record_.u64(sample.stack.size()).append(sample.stack);
    if (!sample.stack.empty()) record_.u64(sample.stack.size());
    return record_.end_record();
}

Bytes RecordMaker::unsampled(const Occasion& when, uint64_t period, perfplug_state state) {
    const uint64_t id = state ? id_of_state(state) : event_.ids.front();
    return sample({.when = when, .id = id, .period = period, .chain = unsampled_chain});
}

} // namespace perfplug::record
