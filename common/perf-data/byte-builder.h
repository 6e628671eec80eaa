// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "common/perf-data/format.h"

namespace perfplug {

// The opposite of a Cursor.
class ByteBuilder {
public:
    explicit ByteBuilder(std::endian order) : order_(order) {}

    Bytes bytes() const { return bytes_; }
    std::vector<uint8_t> take() { return std::move(bytes_); }
    size_t size() const { return bytes_.size(); }

    ByteBuilder& append(Bytes bytes) {
        bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
        return *this;
    }
    ByteBuilder& zeros(size_t count) {
        bytes_.resize(size() + count);
        return *this;
    }
    // With a NUL after it.
    ByteBuilder& text(std::string_view text) { return append(bytes_of(text)).zeros(1); }
    ByteBuilder& pad() { return zeros(-size() % word_size); }

    template <std::integral T>
    ByteBuilder& put(T value) {
        zeros(sizeof value);
        store(&bytes_[size() - sizeof value], value, order_);
        return *this;
    }
    ByteBuilder& u64(uint64_t value) { return put(value); }
    ByteBuilder& words(std::span<const uint64_t> values) {
        const size_t start = size();
        zeros(values.size_bytes());
        for (size_t i = 0; i < values.size(); ++i)
            store(&bytes_[start + i * word_size], values[i], order_);
        return *this;
    }

    // Starts afresh with a record's header.
    ByteBuilder& begin_record(uint32_t type, uint16_t misc = 0) {
        bytes_.clear();
        return put(type).put(misc).put(uint16_t{0});
    }
    bool fits_a_record() const { return size() <= max_record_size; }
    Bytes end_record() {
        store<uint16_t>(&bytes_[offsetof(perf_event_header, size)], size(), order_);
        return bytes_;
    }

private:
    std::vector<uint8_t> bytes_;
    std::endian order_;
};

} // namespace perfplug
