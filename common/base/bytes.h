// SPDX-License-Identifier: MIT
// Foreign bytes: every read of them goes through load() or a Cursor.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "common/base/error.h"

namespace perfplug {

using Bytes = std::span<const uint8_t>;

inline Bytes bytes_of(const void* data, size_t size) {
    return {static_cast<const uint8_t*>(data), size};
}

inline Bytes bytes_of(std::string_view text) {
    return bytes_of(text.data(), text.size());
}

inline std::string_view text_of(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

constexpr std::endian byte_order(bool big_endian) {
    return big_endian ? std::endian::big : std::endian::little;
}

// Converts between this machine's byte order and `order`, in either direction.
template <std::integral T>
constexpr T in_order(T value, std::endian order) {
    if (order == std::endian::native) return value;
    if constexpr (sizeof(T) == 2) return static_cast<T>(__builtin_bswap16(value));
    if constexpr (sizeof(T) == 4) return static_cast<T>(__builtin_bswap32(value));
    if constexpr (sizeof(T) == 8) return static_cast<T>(__builtin_bswap64(value));
    return value;
}

// The caller has checked the bounds; any alignment will do.
template <std::integral T>
T load(const uint8_t* at, std::endian order) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return in_order(value, order);
}

template <std::integral T>
void store(uint8_t* at, T value, std::endian order) {
    value = in_order(value, order);
    std::memcpy(at, &value, sizeof value);
}

// Thrown by a Cursor. Catch it where you know what was being read.
struct OutOfBounds : Error {
    OutOfBounds() : Error("it ends too early") {}
};

class Cursor {
public:
    Cursor(Bytes bytes, std::endian order) : bytes_(bytes), order_(order) {}
    Cursor(Bytes bytes, std::endian order, uint64_t start) : Cursor(bytes, order) { skip(start); }

    std::endian order() const { return order_; }
    size_t position() const { return position_; }
    size_t remaining() const { return bytes_.size() - position_; }
    bool at_end() const { return position_ == bytes_.size(); }
    Bytes rest() const { return bytes_.subspan(position_); }

    Bytes take(uint64_t size) {
        if (size > remaining()) throw OutOfBounds();
        position_ += size;
        return bytes_.subspan(position_ - size, size);
    }
    Bytes take_array(uint64_t count, size_t element_size) {
        uint64_t size = 0;
        if (__builtin_mul_overflow(count, element_size, &size)) throw OutOfBounds();
        return take(size);
    }
    void skip(uint64_t size) { take(size); }
    // Skips `text` if that comes next.
    bool accept(std::string_view text) {
        const bool is_next = text_of(rest()).starts_with(text);
        if (is_next) skip(text.size());
        return is_next;
    }

    template <std::integral T>
    T read() {
        return load<T>(take(sizeof(T)).data(), order_);
    }
    uint8_t u8() { return read<uint8_t>(); }
    uint16_t u16() { return read<uint16_t>(); }
    uint32_t u32() { return read<uint32_t>(); }
    uint64_t u64() { return read<uint64_t>(); }
    uint64_t word(size_t size) { return size == sizeof(uint64_t) ? u64() : u32(); }

    // A field of `size` bytes that holds text up to its first NUL.
    std::string_view padded_text(uint64_t size) {
        const std::string_view field = text_of(take(size));
        return field.substr(0, field.find('\0'));
    }
    std::string_view terminated_text() {
        const std::string_view text =
            text_of(take(std::min(text_of(rest()).find('\0'), remaining())));
        skip(1);
        return text;
    }

private:
    Bytes bytes_;
    size_t position_ = 0;
    std::endian order_;
};

} // namespace perfplug
