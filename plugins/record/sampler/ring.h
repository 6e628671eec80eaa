// SPDX-License-Identifier: MIT
#pragma once

#include <linux/perf_event.h>

#include <atomic>
#include <vector>

#include "common/base/file.h"
#include "common/perf-data/format.h"

namespace perfplug::record {

// The buffer through which the kernel passes records, mapped from an event.
class Ring {
public:
    // `pages` is a power of two. If that can't be mapped, errno says why and is_mapped() is false.
    Ring(FileDescriptor event, uint32_t pages);
    Ring(const Ring&) = delete;
    ~Ring();

    bool is_mapped() const { return header_ != nullptr; }
    int descriptor() const { return event_.get(); }
    bool is_nearly_full() const { return head() - header_->data_tail > data_.size() / 4 * 3; }

    // Gives `take` each record, in place unless it wraps around the end, and its position.
    // False if the buffer was so full that even small records may have found no room.
    template <class Take>
    bool drain(std::vector<uint8_t>& scratch, Take take) {
        const uint64_t head = this->head();
        constexpr uint64_t least_room = 256;
        const bool had_room = head - header_->data_tail + least_room <= data_.size();
        for (uint64_t tail = header_->data_tail; tail < head;) {
            const Bytes record = record_at(tail, scratch);
            if (record.size() >= record_header_size) take(record, tail);
            tail = record.size() >= record_header_size ? tail + record.size() : head;
            std::atomic_ref(header_->data_tail).store(tail, std::memory_order_release);
        }
        return had_room;
    }

private:
    uint64_t head() const {
        return std::atomic_ref(header_->data_head).load(std::memory_order_acquire);
    }
    Bytes record_at(uint64_t position, std::vector<uint8_t>& scratch) const;

    FileDescriptor event_;
    perf_event_mmap_page* header_ = nullptr;
    Bytes data_;
};

} // namespace perfplug::record
