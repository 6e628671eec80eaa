// SPDX-License-Identifier: MIT
#include "plugins/record/restater.h"

#include "plugins/record/sampler/record-maker.h"

namespace perfplug::record {

void Restater::take_note_of(const Record& record) {
    constexpr std::endian order = std::endian::native;
    const bool is_map = record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2;
    if (is_map && (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
        kernel_code_[decode_map(record, order).start].assign(record.data.begin(),
                                                             record.data.end());
    } else if (record.type == PERF_RECORD_KSYMBOL) {
        const KernelSymbolRecord symbol = decode_kernel_symbol(record, order);
        kernel_code_[symbol.address].assign(record.data.begin(), record.data.end());
        if (symbol.is_removal) kernel_code_.erase(symbol.address);
    } else if (record.type == PERF_RECORD_COMM) {
        const CommRecord comm = decode_comm(record, order);
        if (const auto known = threads_.find(comm.tid); known != threads_.end())
            known->second.second = comm.name;
        if (comm.is_exec) mapped_processes_.insert(comm.pid);
    } else if (record.type == PERF_RECORD_EXIT) {
        threads_.erase(decode_task(record, order).tid);
    } else if (record.type == PERF_RECORD_FORK) {
        const TaskRecord fork = decode_task(record, order);
        threads_.erase(fork.tid);
        if (mapped_processes_.contains(fork.parent_pid))
            mapped_processes_.insert(fork.pid);
        else
            mapped_processes_.erase(fork.pid);
    }
}

void Restater::begin_file(RepairedCopy& copy) {
    is_later_file_ = true;
    mapped_processes_.clear();
    for (const auto& [address, record] : kernel_code_) copy.writer().write(record);
    RecordMaker maker(copy.headers().repaired().events.front());
    for (const auto& [tid, thread] : threads_)
        copy.writer().write(maker.comm({thread.first, tid}, thread.second));
}

void Restater::before_sample(const perfplug_sample& sample, RepairedCopy& copy) {
    const perfplug_thread& thread = *sample.thread;
    const bool is_new = threads_.try_emplace(thread.tid, thread.pid, thread.comm).second;
    if (!is_later_file_) return;
    const Occasion when{thread.pid, thread.tid, sample.time, sample.cpu};
    RecordMaker maker(copy.headers().repaired().events.front());
    if (is_new) copy.writer().write(maker.comm(when, thread.comm));
    if (!mapped_processes_.insert(thread.pid).second) return;
    for (const perfplug_mapping* mapping : host_.mappings(sample.space)) {
        const perfplug_module& module = *mapping->module;
        const bool is_anonymous = module.kind == PERFPLUG_MODULE_JIT;
        copy.writer().write(maker.map({.pid = thread.pid,
                                       .tid = thread.tid,
                                       .start = mapping->start,
                                       .size = mapping->end - mapping->start,
                                       .offset = is_anonymous ? mapping->start : mapping->offset,
                                       .path = is_anonymous ? "//anon" : module.recorded_path,
                                       .build_id = module.build_id},
                                      PERF_RECORD_MISC_USER, when));
    }
}

} // namespace perfplug::record
