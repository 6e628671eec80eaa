// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/source-text.h"

#include <algorithm>
#include <utility>

namespace perfplug::js {
namespace {

bool ends_line(char16_t c) {
    return c == '\n' || c == '\r' || c == u'\u2028' || c == u'\u2029';
}

bool is_space(char16_t c) {
    return c <= ' ' || c == u'\u00a0' || c == u'\ufeff' || ends_line(c);
}

bool is_in_word(char16_t c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '#' || (c >= 0x80 && !is_space(c));
}

// Splits a script into words, literals and single marks, only so as to match its brackets.
class ClassFinder {
public:
    explicit ClassFinder(std::u16string_view text) : text_(text) {}

    // False if the brackets don't match, as when a regular expression was taken for a division.
    bool find() {
        constexpr size_t deepest = 1 << 16;
        while (skip_blanks()) {
            const size_t start = at_;
            if (!take_token() || open_.size() > deepest) return false;
            before_previous_ = previous_;
            previous_ = text_.substr(start, at_ - start);
        }
        return open_.empty();
    }

    std::vector<std::string> classes;
    std::vector<SourceText::Method> methods;

private:
    struct Bracket {
        char16_t closer = 0; // a backtick for a substitution in a template
        int32_t body_of = -1;
        int32_t next_body_of = -1; // the class whose heading we are in, inside this bracket
        bool is_condition = false;
    };

    char16_t peek(size_t ahead = 0) const {
        return at_ + ahead < text_.size() ? text_[at_ + ahead] : 0;
    }
    Bracket& innermost() { return open_.empty() ? outside_ : open_.back(); }

    bool skip_blanks() {
        while (at_ < text_.size()) {
            if (is_space(peek()))
                ++at_;
            else if ((peek() == '/' && peek(1) == '/') || (peek() == '#' && peek(1) == '!'))
                while (at_ < text_.size() && !ends_line(text_[at_])) ++at_;
            else if (peek() == '/' && peek(1) == '*')
                at_ = std::min(text_.find(u"*/", at_ + 2), text_.size()) + 2;
            else
                return true;
        }
        return false;
    }

    std::u16string_view take_word() {
        const size_t start = at_;
        while (is_in_word(peek())) ++at_;
        return text_.substr(std::min(start, text_.size()), at_ - start);
    }

    // A string, a regular expression, or a template up to its next substitution.
    void skip_literal(char16_t quote) {
        for (bool is_in_set = false; at_ < text_.size();) {
            const char16_t c = text_[at_++];
            if (c == '\\') ++at_;
            if (c == quote && !is_in_set) break;
            if (quote == '/' && (c == '[' || c == ']')) is_in_set = c == '[';
            if (quote == '`' && c == '$' && peek() == '{') {
                ++at_;
                open_.push_back({'`'});
                expects_value_ = true;
                return;
            }
        }
        at_ = std::min(at_, text_.size());
        expects_value_ = false;
    }

    // The word may as well be a property's name.
    void take_class_heading() {
        const size_t after_keyword = at_;
        skip_blanks();
        std::u16string_view name = take_word();
        skip_blanks();
        const bool is_anonymous = name.empty() || name == u"extends";
        if (name == u"extends" || peek() == '{' || (!is_anonymous && take_word() == u"extends")) {
            const bool is_assigned = previous_ == u"=" && is_in_word(before_previous_[0]);
            if (is_anonymous) name = is_assigned ? before_previous_ : u"";
            innermost().next_body_of = int32_t(classes.size());
            classes.push_back(to_utf8(name.substr(0, longest_name)));
        }
        at_ = after_keyword;
    }

    void take_keyword_or_name() {
        constexpr std::u16string_view before_values[] = {
            u"return", u"typeof", u"case",  u"in",    u"of",    u"do",
            u"else",   u"void",   u"throw", u"yield", u"await", u"instanceof"};
        const std::u16string_view word = take_word();
        const bool is_property = previous_ == u".";
        if (word == u"class" && !is_property) take_class_heading();
        const size_t end = at_;
        expects_value_ = skip_blanks() && peek() == '/' && !is_property &&
                         std::ranges::count(before_values, word);
        at_ = end;
    }

    bool close(char16_t closer) {
        if (open_.empty()) return false;
        const Bracket bracket = open_.back();
        open_.pop_back();
        expects_value_ = closer == '}' || bracket.is_condition;
        if (closer != '}' || bracket.closer != '`') return closer == bracket.closer;
        skip_literal('`');
        return true;
    }

    bool take_token() {
        const char16_t c = peek();
        if (is_in_word(c)) return take_keyword_or_name(), true;
        ++at_;
        if (c == '"' || c == '\'' || c == '`' || (c == '/' && expects_value_))
            return skip_literal(c), true;
        if (c == ')' || c == ']' || c == '}') return close(c);
        if (c == '(') {
            if (innermost().body_of >= 0)
                methods.push_back({uint32_t(at_ - 1), uint32_t(innermost().body_of)});
            open_.push_back({.closer = ')',
                             .is_condition = previous_ == u"if" || previous_ == u"while" ||
                                             previous_ == u"for"});
        }
        if (c == '[') open_.push_back({']'});
        if (c == '{') open_.push_back({'}', std::exchange(innermost().next_body_of, -1)});
        const bool is_postfix = (c == '+' || c == '-') && previous_[0] == c;
        expects_value_ = !is_postfix;
        return true;
    }

    static constexpr size_t longest_name = 256;

    std::u16string_view text_, previous_ = u";", before_previous_ = u";";
    size_t at_ = 0;
    bool expects_value_ = true; // so a slash starts a regular expression
    Bracket outside_;
    std::vector<Bracket> open_;
};

} // namespace

std::string to_utf8(std::u16string_view text) {
    std::string bytes;
    for (size_t i = 0; i < text.size(); ++i) {
        char32_t c = text[i];
        if ((c & 0xfc00) == 0xd800 && i + 1 < text.size() && (text[i + 1] & 0xfc00) == 0xdc00)
            c = 0x10000 + ((c & 0x3ff) << 10) + (text[++i] & 0x3ff);
        else if ((c & 0xf800) == 0xd800 || c == 0)
            c = U'\ufffd';
        const int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
        bytes += char(more ? (0xff80 >> more) | (c >> 6 * more) : c);
        for (int left = more; left-- > 0;) bytes += char(0x80 | ((c >> 6 * left) & 0x3f));
    }
    return bytes;
}

SourceText::SourceText(std::u16string_view text) {
    for (size_t at = 0; at < text.size(); ++at)
        if (ends_line(text[at]) && !text.substr(at).starts_with(u"\r\n")) line_ends_.push_back(at);
    line_ends_.push_back(text.size());
    line_ends_.shrink_to_fit();
    if (ClassFinder finder(text); finder.find()) {
        classes_ = std::move(finder.classes);
        methods_ = std::move(finder.methods);
    }
}

uint32_t SourceText::line_at(int32_t position) const {
    const auto end = std::ranges::lower_bound(line_ends_, uint32_t(position));
    return end == line_ends_.end() ? 0 : end - line_ends_.begin() + 1;
}

std::string_view SourceText::class_at(int32_t position) const {
    const auto method =
        std::ranges::lower_bound(methods_, uint32_t(position), {}, &Method::position);
    if (method == methods_.end() || method->position != uint32_t(position)) return {};
    return classes_[method->owner];
}

size_t SourceText::bytes_used() const {
    return line_ends_.size() * sizeof(uint32_t) + classes_.size() * sizeof(std::string) +
           methods_.size() * sizeof(Method);
}

} // namespace perfplug::js
