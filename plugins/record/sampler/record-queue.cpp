// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/record-queue.h"

#include <sys/socket.h>

#include <cerrno>

namespace perfplug::record {

std::span<uint8_t> RecordQueue::extend(size_t size) {
    constexpr size_t chunk_size = 1 << 20;
    if (chunks_.empty() || chunks_.back().filled + size > chunks_.back().bytes.size())
        chunks_.push_back({std::vector<uint8_t>(std::max(size, chunk_size))});
    Chunk& last = chunks_.back();
    size_ += size;
    return std::span(last.bytes).subspan(std::exchange(last.filled, last.filled + size), size);
}

void RecordQueue::prepend(Bytes bytes) {
    chunks_.push_front({{bytes.begin(), bytes.end()}, 0, bytes.size()});
    size_ += bytes.size();
}

bool RecordQueue::send_to(int socket) {
    while (!empty()) {
        Chunk& first = chunks_.front();
        const ssize_t count = send(socket, first.bytes.data() + first.sent,
                                   first.filled - first.sent, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0) return errno == EAGAIN || errno == EINTR;
        size_ -= count;
        if ((first.sent += count) < first.filled) continue;
        first.sent = first.filled = 0; // the last one is used again
        if (chunks_.size() > 1) chunks_.pop_front();
    }
    return true;
}

} // namespace perfplug::record
