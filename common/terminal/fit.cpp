// SPDX-License-Identifier: MIT
#include "common/terminal/fit.h"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <vector>

#include "common/base/text.h"

namespace perfplug {
namespace {

// wcwidth() goes by the thread's locale, which is not ours to keep changed.
size_t character_width(char32_t code) {
    if (code < 0x80) return 1;
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = uselocale(utf8);
    const int width = wcwidth(wchar_t(code));
    uselocale(before);
    return width < 0 ? 1 : width;
}

// Takes one character off the front, and gives its width.
size_t take_character(std::string_view& text) {
    const std::string_view character = text.substr(0, std::max<size_t>(character_length(text), 1));
    text.remove_prefix(character.size());
    return character_width(code_point(character));
}

std::string_view head_of(std::string_view text, size_t width) {
    std::string_view rest = text;
    for (size_t used = 0; !rest.empty();) {
        const size_t length = text.size() - rest.size();
        if ((used += take_character(rest)) > width) return text.substr(0, length);
    }
    return text;
}

std::string_view tail_of(std::string_view text, size_t width) {
    for (size_t left = width_of(text); left > width;) left -= take_character(text);
    return text;
}

// The length of the `operator<<` or `->` that starts `text`, whose signs are no brackets; else 0.
size_t operator_length(std::string_view text) {
    constexpr std::string_view keyword = "operator";
    if (text.starts_with("->")) return 2;
    if (!text.starts_with(keyword)) return 0;
    for (const std::string_view sign : {"<=>", "<<", ">>", "<", ">"})
        if (text.substr(keyword.size()).starts_with(sign)) return keyword.size() + sign.size();
    return 0;
}

// Rust's <Type as Trait>::method and <impl Trait for Type>, and Java's <init>, hold the name
// itself.
bool opens_arguments(std::string_view before, std::string_view after) {
    if (before.empty() || after.starts_with("impl ") || after.starts_with("init>")) return false;
    if (before.ends_with(' ')) return before.ends_with("< ");
    return std::string_view("<(&[.").find(before.back()) == std::string_view::npos;
}

} // namespace

size_t width_of(std::string_view text) {
    size_t width = 0;
    while (!text.empty()) width += take_character(text);
    return width;
}

std::string cut_end(std::string_view text, size_t width) {
    if (width_of(text) <= width) return std::string(text);
    if (width <= cut_mark.size()) return std::string(cut_mark.substr(0, width));
    return std::string(head_of(text, width - cut_mark.size())).append(cut_mark);
}

// The end of a name or a path says more than its start.
std::string cut_middle(std::string_view text, size_t width) {
    if (width <= cut_mark.size() || width_of(text) <= width) return cut_end(text, width);
    const size_t room = width - cut_mark.size();
    const std::string_view head = head_of(text, room / 3);
    return std::string(head).append(cut_mark).append(tail_of(text, room - width_of(head)));
}

std::string cut_name(std::string_view name, size_t width) {
    constexpr size_t most_levels_kept = 4;
    std::string text(name);
    for (size_t depth = most_levels_kept; depth-- > 0 && width_of(text) > width;)
        if (std::string less = without_arguments(text, depth, "<...>"); less.size() < text.size())
            text = std::move(less);
    return cut_middle(text, width);
}

std::string without_arguments(std::string_view name, size_t depth, std::string_view replacement) {
    constexpr size_t part_of_name = SIZE_MAX;
    std::string text;
    std::vector<size_t> open; // where in `text` each list starts
    size_t lists = 0;
    for (size_t at = 0, length = 0; at < name.size(); at += length) {
        length = std::max<size_t>(operator_length(name.substr(at)), 1);
        if (name[at] == '<') {
            const bool is_list = opens_arguments(name.substr(0, at), name.substr(at + 1));
            open.push_back(is_list ? text.size() : part_of_name);
            lists += is_list;
        }
        text += name.substr(at, length);
        if (name[at] != '>' || open.empty()) continue;
        if (open.back() != part_of_name && --lists == depth)
            text.erase(open.back()).append(replacement);
        open.pop_back();
    }
    return text;
}

} // namespace perfplug
