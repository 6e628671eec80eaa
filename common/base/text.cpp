// SPDX-License-Identifier: MIT
#include "common/base/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <cmath>

namespace perfplug {
namespace {

template <class IsUnwanted>
std::string hex_escaped(std::string_view text, IsUnwanted is_unwanted) {
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const size_t length = character_length(text);
        const bool keep = length && !is_unwanted(text.substr(0, length));
        if (keep)
            result += text.substr(0, length);
        else
            result += fmt::format("\\x{:02x}", uint8_t(text[0]));
        text.remove_prefix(keep ? length : 1);
    }
    return result;
}

} // namespace

// By RFC 3629, section 4.
size_t character_length(std::string_view text) {
    const auto byte = [&](size_t i) { return i < text.size() ? uint8_t(text[i]) : 0; };
    const int lead = byte(0);
    if (lead < 0x80) return 1;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    const int lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const int highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (byte(1) < lowest || byte(1) > highest) return 0;
    const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; ++i)
        if ((byte(i) & 0xc0) != 0x80) return 0;
    return length;
}

char32_t code_point(std::string_view character) {
    if (character.size() == 1) return uint8_t(character[0]);
    char32_t code = uint8_t(character[0]) & (0x7f >> character.size());
    for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3f);
    return code;
}

// Terminals act on C0, DEL and C1. Unicode's line separators and its Bidi_Control characters
// change the order in which the text around them is shown.
bool is_control_character(std::string_view character) {
    const char32_t code = code_point(character);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        if (const auto piece = trim(text.substr(start, end - start)); !piece.empty())
            pieces.push_back(piece);
        start = end + 1;
    }
    return pieces;
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string to_hex(Bytes bytes) {
    return absl::BytesToHexString({text_of(bytes).data(), bytes.size()});
}

std::optional<double> parse_decimal(std::string_view text) {
    double value = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
    return value;
}

std::string printable(std::string_view text) {
    const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
    return is_plain ? std::string(text) : hex_escaped(text, is_control_character);
}

std::string valid_utf8(std::string_view text) {
    const bool is_ascii = std::ranges::all_of(text, [](uint8_t c) { return c < 0x80; });
    return is_ascii ? std::string(text) : hex_escaped(text, [](std::string_view) { return false; });
}

std::string xml_text(std::string_view text) {
    const auto is_forbidden = [](std::string_view character) {
        return is_control_character(character) || character == "\ufffe" || character == "\uffff";
    };
    return absl::StrReplaceAll(
        hex_escaped(text, is_forbidden),
        {{"<", "&lt;"}, {">", "&gt;"}, {"&", "&amp;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace perfplug
