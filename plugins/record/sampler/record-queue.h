// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug::record {

// Records on their way from the kernel's buffers to the host, which may be busy. One thread at a
// time adds them. Another sends them and finds fresh memory, so that the first needs as little CPU
// as can be.
class RecordQueue {
public:
    explicit RecordQueue(int socket) : socket_(socket) {}
    RecordQueue(const RecordQueue&) = delete;
    ~RecordQueue();

    // Any thread may call these. Nothing is sent before the prologue.
    void start_sending(Bytes prologue);
    // Drops what is left.
    void abandon();
    // The socket has been closed, after all was sent or abandoned.
    bool has_ended() const { return has_ended_; }

    // In bytes that have yet to be sent.
    size_t size() const { return added_ - sent_; }
    // In bytes, since the start.
    size_t added() const { return added_; }
    // Room for one more record, which the caller fills at once.
    std::span<uint8_t> extend(size_t size);
    void append(Bytes bytes) { std::ranges::copy(bytes, extend(bytes.size()).begin()); }
    // Lets what was added go now, unless the host is behind anyway.
    void flush();
    // Nothing more is added.
    void close();

private:
    struct Chunk {
        std::vector<uint8_t> bytes;
        size_t filled = 0;
    };
    using Lock = std::unique_lock<std::mutex>;

    void hand_over(Lock lock);
    bool send(Bytes bytes) const;
    void send_chunks();

    int socket_;
    Chunk filling_;
    size_t added_ = 0;
    std::atomic<size_t> sent_ = 0;
    std::atomic<bool> has_ended_ = false;

    std::mutex mutex_;
    std::condition_variable has_news_;
    std::deque<Chunk> full_;
    std::vector<Chunk> spare_;
    bool is_closed_ = false;
    std::thread sender_;
};

} // namespace perfplug::record
