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

// Users' text made safe for each place that it goes to. All three give valid UTF-8, in which a
// stray byte reads \xNN.
std::string printable(std::string_view text);   // control characters read \xNN too
std::string json_string(std::string_view text); // with quotes; safe inside <script>
std::string xml_text(std::string_view text);    // for element content and quoted attributes

// "1 sample", "2 samples"
std::string counted(uint64_t count, std::string_view noun);

} // namespace perfplug
