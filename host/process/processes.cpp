// SPDX-License-Identifier: MIT
#include "host/process/processes.h"

namespace perfplug {

void Processes::map(const MapRecord& map, bool is_kernel) {
    if (is_kernel)
        kernel_.on_map(map);
    else
        threads_.on_map(map);
}

bool Processes::changes_kernel(const Record& record) {
    const bool is_map = record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2;
    return record.type == PERF_RECORD_KSYMBOL ||
           (is_map && context_of(record.misc) != PERFPLUG_USER);
}

void Processes::apply(const Record& record, std::endian order) try {
    const unsigned context = context_of(record.misc);
    if (context == PERFPLUG_GUEST) {
        if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
            kernel_.guest().on_map(decode_map(record, order));
        return;
    }
    switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: return map(decode_map(record, order), context == PERFPLUG_KERNEL);
    case PERF_RECORD_COMM: return threads_.on_comm(decode_comm(record, order));
    case PERF_RECORD_FORK: return threads_.on_fork(decode_task(record, order), record.misc);
    case PERF_RECORD_EXIT: return threads_.on_exit(decode_task(record, order));
    case PERF_RECORD_KSYMBOL:
        return kernel_.on_symbol(decode_kernel_symbol(record, order), record.time);
    case RECORD_EVENT_UPDATE: return live_names_.read(record.data, order);
    default: return;
    }
} catch (const OutOfBounds&) {
    ++unreadable_records_;
}

} // namespace perfplug
