// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace perfplug {

// Text in the making, with the few conversions that printf() would be too slow for.
class TextBuffer {
public:
    std::string_view text() const { return {storage_.data(), size_}; }
    size_t size() const { return size_; }
    void clear() { size_ = 0; }

    template <class... Pieces>
    [[gnu::always_inline]] void add(const Pieces&... pieces) {
        (add_piece(pieces), ...);
    }
    // Widths are as in printf(): at least that many bytes, to the right.
    void add_padded(std::string_view text, size_t width, char filler = ' ') {
        if (text.size() < width)
            std::fill_n(extend(width - text.size()), width - text.size(), filler);
        add(text);
    }
    [[gnu::always_inline]] void add_decimal(uint64_t number, size_t width = 0, char filler = ' ') {
        add_number<10>(number, width, filler);
    }
    void add_hex(uint64_t number, size_t width = 0, char filler = ' ') {
        add_number<16>(number, width, filler);
    }
    void pad_to(size_t size) {
        if (size > size_) add_padded("", size - size_);
    }

private:
    static constexpr size_t widest_number = 32;
    static constexpr const char* digits = "0123456789abcdef";

    [[gnu::always_inline]] char* extend(size_t count) {
        if (size_ + count > storage_.size()) [[unlikely]]
            storage_.resize(2 * (size_ + count));
        size_ += count;
        return storage_.data() + size_ - count;
    }

    void add_piece(char c) { *extend(1) = c; }
    // std::ranges::copy() would go byte by byte.
    [[gnu::always_inline]] void add_piece(std::string_view text) {
        std::copy_n(text.data(), text.size(), extend(text.size()));
    }

    template <unsigned Base>
    [[gnu::always_inline]] void add_number(uint64_t number, size_t width, char filler) {
        // With a constant width, the power is one too, and few numbers are wider.
        size_t count = 1;
        uint64_t power = 1;
        for (; count < width && power <= UINT64_MAX / Base; ++count) power *= Base;
        for (; power <= number / Base; ++count) power *= Base;
        count = std::clamp(width, count, widest_number);
        char* digit =
            std::fill_n(extend(widest_number), widest_number, filler) - (widest_number - count);
        size_ -= widest_number - count;
        // Each division waits for the one before, so take two digits at a time.
        for (; number >= Base * Base; number /= Base * Base) {
            const unsigned pair = number % (Base * Base);
            *--digit = digits[pair % Base];
            *--digit = digits[pair / Base];
        }
        do *--digit = digits[number % Base];
        while (number /= Base);
    }

    std::vector<char> storage_;
    size_t size_ = 0;
};

} // namespace perfplug
