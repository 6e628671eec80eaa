// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/block-pool.h"
#include "common/perf-data/records.h"
#include "common/perf-data/sample-parts.h"

namespace perfplug {

// A vector whose elements never move, because all the room it will need is set aside at first.
template <class T>
class Slots {
public:
    explicit Slots(size_t capacity) { elements_.reserve(capacity); }

    size_t size() const { return size_; }
    std::span<T> from(size_t index) { return {elements_.data() + index, size_ - index}; }
    void shrink_to(size_t size) { size_ = size; }
    // They hold whatever they held before.
    std::span<T> add(size_t count) {
        size_ += count;
        if (size_ > made_) [[unlikely]]
            elements_.resize(made_ = size_);
        return from(size_ - count);
    }

private:
    std::vector<T> elements_;
    size_t size_ = 0, made_ = 0;
};

// Decoded records that travel together, with all that they point to. Batches are consumed, and
// then filled again, in the order in which they were made.
struct Batch {
    static constexpr size_t most_records = 1024;
    static constexpr size_t most_words = 1 << 15;
    static constexpr size_t record_words = max_record_size / word_size + 1;

    bool is_full() const { return samples.size() >= most_records || words.size() >= most_words; }

    // Each has room for one record more than is_full() allows.
    Slots<Record> records{most_records};
    Slots<Sample> samples{most_records + record_words};
    Slots<uint64_t> words{most_words + 4 * record_words}; // swapped, aligned or joined
    Blocks blocks;

    uint64_t bytes_read = 0;
    bool adds_event = false; // its last record must reach the header before more is read
    bool is_last = false;
};

} // namespace perfplug
