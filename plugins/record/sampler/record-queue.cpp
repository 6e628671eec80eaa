// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/record-queue.h"

#include <sys/socket.h>

#include <cerrno>

namespace perfplug::record {
namespace {

constexpr size_t chunk_size = 1 << 20, most_spare = 4;

} // namespace

RecordQueue::Chunk RecordQueue::new_chunk(size_t capacity) {
    return {std::make_unique_for_overwrite<uint8_t[]>(capacity), capacity};
}

std::span<uint8_t> RecordQueue::extend(size_t size) {
    if (chunks_.empty() || chunks_.back().filled + size > chunks_.back().capacity) {
        if (spare_.empty() || size > chunk_size)
            spare_.push_back(new_chunk(std::max(size, chunk_size)));
        chunks_.push_back(std::move(spare_.back()));
        spare_.pop_back();
    }
    Chunk& last = chunks_.back();
    size_ += size;
    return {&last.bytes[std::exchange(last.filled, last.filled + size)], size};
}

void RecordQueue::prepend(Bytes bytes) {
    chunks_.push_front(new_chunk(bytes.size()));
    std::ranges::copy(bytes, chunks_.front().bytes.get());
    size_ += chunks_.front().filled = bytes.size();
}

bool RecordQueue::send_to(int socket) {
    while (!empty()) {
        Chunk& first = chunks_.front();
        const ssize_t count = send(socket, first.bytes.get() + first.sent,
                                   first.filled - first.sent, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0) return errno == EAGAIN || errno == EINTR;
        size_ -= count;
        if ((first.sent += count) < first.filled) continue;
        first.sent = first.filled = 0;
        if (first.capacity == chunk_size && spare_.size() < most_spare)
            spare_.push_back(std::move(first));
        chunks_.pop_front();
    }
    return true;
}

} // namespace perfplug::record
