// SPDX-License-Identifier: MIT
#include "plugins/pprof/kernel-images.h"

#include <linux/perf_event.h>

namespace perfplug {

// A header, pid and tid, start, size and offset; MMAP2 has 32 more bytes; then the path.
void KernelImages::take(const perfplug_record& record, std::endian order) try {
    if (record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) return;
    Cursor fields(bytes_of(record.data, record.data_size), order);
    fields.u32();
    if ((fields.u16() & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL) return;
    fields.skip(sizeof(uint16_t) + 2 * sizeof(uint32_t));
    const uint64_t start = fields.u64(), size = fields.u64(), offset = fields.u64();
    fields.skip(record.type == PERF_RECORD_MMAP2 ? 32 : 0);
    by_start_[start] = {std::string(fields.padded_text(fields.remaining())), size, offset};
} catch (const OutOfBounds&) {
    // The host counts such a record, and says so.
}

std::optional<MappedRange> KernelImages::find(const perfplug_module& module) const {
    const bool is_kernel = module.name == std::string_view("[kernel.kallsyms]");
    if (!is_kernel && module.kind != PERFPLUG_MODULE_KERNEL_MODULE) return std::nullopt;
    MappedRange range{is_kernel ? "[kernel.kallsyms]_text" : module.name, module.start};
    if (const auto found = by_start_.find(module.start); found != by_start_.end()) {
        const Recorded& recorded = found->second;
        range.file = recorded.file.c_str();
        range.limit = module.start + recorded.size;
        // The offset is the address of the symbol in the name. Old perf gave 0 as the start.
        if (is_kernel && recorded.offset) range.start = recorded.offset;
    }
    if (is_kernel) range.offset = range.start;
    return range.start ? std::optional(range) : std::nullopt;
}

} // namespace perfplug
