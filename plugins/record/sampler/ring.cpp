// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/ring.h"

#include <sys/mman.h>

namespace perfplug::record {

// Because the mapping is writable, the kernel heeds data_tail and overwrites nothing.
Ring::Ring(FileDescriptor event, uint32_t pages) : event_(std::move(event)) {
    const size_t page_size = sysconf(_SC_PAGESIZE);
    void* start =
        mmap(nullptr, page_size * (pages + 1), PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0);
    if (start == MAP_FAILED) return;
    header_ = static_cast<perf_event_mmap_page*>(start);
    data_ = bytes_of(start, page_size * (pages + 1)).subspan(page_size);
}

Ring::~Ring() {
    if (header_) munmap(header_, sysconf(_SC_PAGESIZE) + data_.size());
}

// Records are aligned, so a header never wraps.
Bytes Ring::record_at(uint64_t position, std::vector<uint8_t>& scratch) const {
    const Bytes rest = data_.subspan(position & (data_.size() - 1));
    const size_t size = record_size(rest.data(), std::endian::native);
    if (size <= rest.size()) return rest.first(size);
    scratch.assign(rest.begin(), rest.end());
    const Bytes wrapped = data_.first(std::min(size - rest.size(), data_.size()));
    scratch.insert(scratch.end(), wrapped.begin(), wrapped.end());
    return scratch;
}

} // namespace perfplug::record
