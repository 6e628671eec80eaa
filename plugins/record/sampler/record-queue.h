// SPDX-License-Identifier: MIT
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug::record {

// Records on their way from the kernel's buffers to the host, which may be busy.
class RecordQueue {
public:
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    // Room for `size` more bytes, which the caller fills at once.
    std::span<uint8_t> extend(size_t size);
    void append(Bytes bytes) { std::ranges::copy(bytes, extend(bytes.size()).begin()); }
    // Puts these before all others. Nothing has been sent yet.
    void prepend(Bytes bytes);

    // Sends what the socket takes without waiting. False if nobody reads it any more.
    bool send_to(int socket);

private:
    struct Chunk {
        std::unique_ptr<uint8_t[]> bytes;
        size_t capacity = 0, sent = 0, filled = 0;
    };

    static Chunk new_chunk(size_t capacity);

    std::deque<Chunk> chunks_;
    std::vector<Chunk> spare_; // because fresh memory costs more than filling it
    size_t size_ = 0;
};

} // namespace perfplug::record
