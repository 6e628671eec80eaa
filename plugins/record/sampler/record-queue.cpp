// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/record-queue.h"

#include <sys/socket.h>

#include <cerrno>
#include <utility>

namespace perfplug::record {
namespace {

constexpr size_t chunk_size = 512 << 10, spares_wanted = 4;

} // namespace

RecordQueue::~RecordQueue() {
    abandon();
    if (sender_.joinable()) sender_.join();
}

void RecordQueue::start_sending(Bytes prologue) {
    sender_ = std::thread([this, first = std::vector(prologue.begin(), prologue.end())] {
        if (send(first)) send_chunks();
        shutdown(socket_, SHUT_WR);
        has_ended_ = true;
    });
}

void RecordQueue::abandon() {
    shutdown(socket_, SHUT_WR);
    if (!sender_.joinable()) has_ended_ = true;
    const Lock lock(mutex_);
    is_closed_ = true;
    has_news_.notify_one();
}

void RecordQueue::hand_over(Lock lock) {
    if (filling_.filled) full_.push_back(std::exchange(filling_, {}));
    if (filling_.bytes.empty() && !spare_.empty()) {
        filling_ = std::move(spare_.back());
        spare_.pop_back();
    }
    lock.unlock();
    has_news_.notify_one();
}

std::span<uint8_t> RecordQueue::extend(size_t size) {
    if (filling_.filled + size > filling_.bytes.size()) {
        hand_over(Lock(mutex_));
        filling_.bytes.resize(chunk_size);
    }
    added_ += size;
    return std::span(filling_.bytes)
        .subspan(std::exchange(filling_.filled, filling_.filled + size), size);
}

void RecordQueue::flush() {
    if (Lock lock(mutex_); filling_.filled && full_.empty()) hand_over(std::move(lock));
}

void RecordQueue::close() {
    Lock lock(mutex_);
    is_closed_ = true;
    hand_over(std::move(lock));
}

// False if nobody reads any more.
bool RecordQueue::send(Bytes bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return false;
        bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    }
    return true;
}

void RecordQueue::send_chunks() {
    for (Lock lock(mutex_);;) {
        has_news_.wait(lock, [&] { return !full_.empty() || is_closed_; });
        if (full_.empty()) return;
        Chunk chunk = std::move(full_.front());
        full_.pop_front();
        const bool lacks_spares = spare_.empty();
        lock.unlock();

        Chunk fresh{std::vector<uint8_t>(lacks_spares ? chunk_size : 0)};
        if (!send(Bytes(chunk.bytes).first(chunk.filled))) return;
        sent_ += std::exchange(chunk.filled, 0);

        lock.lock();
        if (lacks_spares) spare_.push_back(std::move(fresh));
        if (spare_.size() < spares_wanted) spare_.push_back(std::move(chunk));
    }
}

} // namespace perfplug::record
