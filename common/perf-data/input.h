// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/perf-data/block-pool.h"

namespace perfplug {

// Why reading should end early.
struct StopRequests {
    const std::atomic<bool>* interrupted = nullptr; // by the user
    std::atomic<bool> abandoned = false;            // nobody wants the records any more
};

// The bytes of one file or pipe. Failures are thrown as an Error.
class RecordingInput {
public:
    // "-" is standard input.
    RecordingInput(const std::string& path, const StopRequests& stop);
    RecordingInput(std::string name, FileDescriptor file, const StopRequests& stop);

    const std::string& name() const { return name_; }
    bool is_seekable() const { return is_seekable_; }
    uint64_t file_size() const { return file_size_; }
    uint64_t position() const { return position_; }
    uint64_t end() const { return end_; }
    bool was_interrupted() const { return was_interrupted_; }

    // Turns a pipe into a temporary file. `start` is what has been read from it.
    void make_seekable(Bytes start);

    // Of a seekable input: the part that read() goes through.
    void select(uint64_t start, uint64_t end);
    // Throws OutOfBounds, before it allocates, if the file doesn't hold that part.
    std::vector<uint8_t> read_at(uint64_t offset, uint64_t size) const;

    // At least one byte, or 0 at the end.
    size_t read(std::span<uint8_t> buffer);
    // Takes the next `size` bytes without copying them, behind the last `kept` of those read
    // before. Null if fewer are left, or if they can't be mapped.
    std::unique_ptr<Block> map(size_t kept, size_t size, std::atomic<bool>& has_lost_pages);

private:
    using Clock = std::chrono::steady_clock;

    bool is_interrupted() const { return stop_->interrupted && *stop_->interrupted; }
    bool wait_for_data();

    std::string name_;
    FileDescriptor file_;
    const StopRequests* stop_;
    bool is_seekable_ = false, was_interrupted_ = false;
    uint64_t file_size_ = 0, position_ = 0, end_ = UINT64_MAX;
    std::optional<Clock::time_point> deadline_;
};

} // namespace perfplug
