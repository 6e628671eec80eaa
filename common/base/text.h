// SPDX-License-Identifier: MIT
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug {

std::string_view trim(std::string_view text);

// The pieces between separators, trimmed, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view without_byte_order_mark(std::string_view text);

std::string_view base_name(std::string_view path);

std::string to_hex(Bytes bytes);

// The whole of `text` as a number, or nothing.
template <std::integral T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
    T value{};
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value, base);
    if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
    return value;
}

// Likewise, for a finite number such as 1.5 or 2e-3.
std::optional<double> parse_decimal(std::string_view text);

// The length of the well-formed UTF-8 character that starts `text`, or 0; and such a one's value.
size_t character_length(std::string_view text);
char32_t code_point(std::string_view character);
bool is_control_character(std::string_view character);

// Users' text as valid UTF-8, in which a stray byte reads \xNN.
std::string valid_utf8(std::string_view text);
// Likewise, and so do the bytes of control characters and direction overrides.
std::string printable(std::string_view text);
std::string xml_text(std::string_view text); // for element content and quoted attributes

// "1 sample", "2 samples"
std::string counted(uint64_t count, std::string_view noun);

} // namespace perfplug
