// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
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
    void add(const Pieces&... pieces) {
        (add_piece(pieces), ...);
    }
    // Widths are as in printf(): at least that many bytes, to the right.
    void add_padded(std::string_view text, size_t width, char filler = ' ') {
        if (text.size() < width)
            std::fill_n(extend(width - text.size()), width - text.size(), filler);
        add(text);
    }
    void add_decimal(uint64_t number, size_t width = 0, char filler = ' ') {
        add_number<10>(number, width, filler);
    }
    void add_hex(uint64_t number, size_t width = 0, char filler = ' ') {
        add_number<16>(number, width, filler);
    }
    void pad_to(size_t size) {
        if (size > size_) add_padded("", size - size_);
    }

private:
    [[gnu::always_inline]] char* extend(size_t count) {
        if (size_ + count > storage_.size()) [[unlikely]]
            storage_.resize(2 * (size_ + count));
        size_ += count;
        return storage_.data() + size_ - count;
    }

    void add_piece(char c) { *extend(1) = c; }
    // std::ranges::copy() would go byte by byte.
    [[gnu::always_inline]] void add_piece(std::string_view text) {
        text.copy(extend(text.size()), text.size());
    }

    template <int Base>
    void add_number(uint64_t number, size_t width, char filler) {
        char digits[sizeof "18446744073709551615"];
        add_padded({digits, std::to_chars(digits, std::end(digits), number, Base).ptr}, width,
                   filler);
    }

    std::vector<char> storage_;
    size_t size_ = 0;
};

} // namespace perfplug
