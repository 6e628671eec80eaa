// SPDX-License-Identifier: MIT
#include "plugins/record/bpf/copy-ring.h"

#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <optional>

#include "common/base/error.h"
#include "plugins/record/bpf/copies.h"

namespace perfplug::record {
namespace {

template <class T>
std::atomic_ref<T> shared_at(uint8_t* place) {
    return std::atomic_ref(*reinterpret_cast<T*>(place));
}

// The writer has interrupts off, so it takes a microsecond, unless a hypervisor has taken its CPU.
std::optional<uint32_t> length_once_written(uint8_t* record) {
    using Steady = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds patience(2);
    for (std::optional<Steady::time_point> end;;) {
        const uint32_t length = shared_at<uint32_t>(record).load(std::memory_order_acquire);
        if (!(length & BPF_RINGBUF_BUSY_BIT)) return length;
        if (!end) end = Steady::now() + patience;
        if (Steady::now() > *end) return std::nullopt;
    }
}

} // namespace

void CopyRing::Unmap::operator()(uint8_t* start) const {
    munmap(start, size);
}

CopyRing::Mapping CopyRing::map(int descriptor, size_t offset, size_t size, int protection) {
    void* start = mmap(nullptr, size, protection, MAP_SHARED, descriptor, off_t(offset));
    if (start == MAP_FAILED) fail("its buffer can't be mapped: {}", std::strerror(errno));
    return {static_cast<uint8_t*>(start), Unmap{size}};
}

CopyRing::CopyRing(int descriptor)
    : page_size_(sysconf(_SC_PAGESIZE)),
      consumer_(map(descriptor, 0, page_size_, PROT_READ | PROT_WRITE)),
      producer_(map(descriptor, page_size_,
                    page_size_ + COPY_RING_SIZE + BPF_RINGBUF_HDR_SZ + sizeof(copied_frames),
                    PROT_READ)) {}

void CopyRing::drain(const std::function<void(Bytes)>& take) {
    constexpr uint32_t alignment = 8;
    const auto consumed = shared_at<unsigned long>(consumer_.get());
    const uint64_t end = shared_at<unsigned long>(producer_.get()).load(std::memory_order_acquire);
    for (uint64_t position = consumed.load(std::memory_order_relaxed); position < end;) {
        uint8_t* record = producer_.get() + page_size_ + position % COPY_RING_SIZE;
        const std::optional<uint32_t> length = length_once_written(record);
        if (!length) return;
        const uint32_t size = *length & ~BPF_RINGBUF_DISCARD_BIT;
        if (size == *length) take({record + BPF_RINGBUF_HDR_SZ, size});
        position += BPF_RINGBUF_HDR_SZ + size + -size % alignment;
        consumed.store(position, std::memory_order_release);
    }
}

} // namespace perfplug::record
