// SPDX-License-Identifier: MIT
#pragma once

#include <utility>

#include "common/base/prefetch.h"
#include "common/perf-data/block-pool.h"
#include "common/perf-data/format.h"
#include "common/perf-data/problems.h"

namespace perfplug {

// Cuts a stream of bytes into records, each of which lies whole in one block.
class RecordBuffer {
public:
    static constexpr uint64_t max_payload_size = 256 << 20;

    RecordBuffer(std::endian order, BlockPool& pool, Problems& problems)
        : order_(order), pool_(&pool), problems_(&problems) {}

    // The next record with its payload, or nothing until more bytes have been added.
    Bytes next() {
        const size_t available = end_ - at_;
        if (available < record_header_size || state_ != State::in_step) return next_slowly();
        const size_t size = record_size(at_, order_);
        if (record_type(at_, order_) != PERF_RECORD_SAMPLE || size < record_header_size ||
            size > available)
            return next_slowly();
        // Stack dumps are all of one size, and each has its header in another page.
        constexpr size_t ahead = 6;
        if (ahead * size < available) prefetch_line(at_ + ahead * size);
        return take(size);
    }
    // Where the last record lies.
    const std::shared_ptr<Block>& block() const { return block_; }

    // Where to put more bytes, once next() has run dry; never empty.
    std::span<uint8_t> room();
    void added(size_t size) { end_ += size; }
    // Instead of those two: a block that starts with the bytes that were not yet handed out.
    size_t kept() const { return end_ - at_; }
    void move_to(std::unique_ptr<Block> window);

    // No more bytes will come, so next() need not wait for any.
    void close() { is_closed_ = true; }
    bool holds_part_of_a_record() const { return at_ != end_ || state_ == State::skipping; }
    // After a gap in the stream.
    void lose_step();

private:
    enum class State : uint8_t { in_step, skipping, searching };
    enum class Verdict : uint8_t { records, garbage, undecided };

    Bytes take(size_t size) { return {std::exchange(at_, at_ + size), size}; }
    Bytes next_slowly();
    bool regain_step();
    Verdict look_ahead();

    std::endian order_;
    BlockPool* pool_;
    Problems* problems_;
    std::shared_ptr<Block> block_;
    uint8_t *at_ = nullptr, *end_ = nullptr; // the bytes not yet handed out
    size_t wanted_ = 0;                      // how many of those next() needs
    uint64_t to_skip_ = 0;
    State state_ = State::in_step;
    bool is_closed_ = false;
};

} // namespace perfplug
