// SPDX-License-Identifier: MIT
// What kallsyms and JIT map files share: a symbol a line, in words that start with hex numbers.
#pragma once

#include <absl/strings/numbers.h>

#include <optional>
#include <string>
#include <string_view>

#include "common/base/text.h"

namespace perfplug {

constexpr uint64_t largest_symbol_file = uint64_t{1} << 30;

// Steps through a text, and ends its words with NULs in place so that names need no copy.
class SymbolLines {
public:
    explicit SymbolLines(std::string& text)
        : text_(text),
          unread_(without_byte_order_mark(text)),
          line_end_(text.find('\n') == text.npos ? '\r' : '\n') {}

    // Moves to the next line that isn't blank.
    bool next() {
        for (line_ = {}; line_.empty() && !unread_.empty();) {
            line_ = unread_.substr(0, unread_.find(line_end_));
            unread_.remove_prefix(std::min(line_.size() + 1, unread_.size()));
            while (!line_.empty() && is_blank(line_.back())) line_.remove_suffix(1);
            skip_blanks();
        }
        return !line_.empty();
    }

    std::string_view word() {
        const std::string_view word(line_.begin(), std::ranges::find_if(line_, is_blank));
        line_.remove_prefix(word.size());
        skip_blanks();
        return word;
    }
    std::optional<uint64_t> hex_number() {
        const std::string_view digits = word();
        uint64_t number = 0;
        if (!absl::SimpleHexAtoi({digits.data(), digits.size()}, &number)) return std::nullopt;
        return number;
    }

    std::string_view rest() const { return line_; }

    // `part` is a word or the rest of this line.
    const char* terminate(std::string_view part) {
        text_[part.data() + part.size() - text_.data()] = '\0';
        return part.data();
    }

private:
    static constexpr auto is_blank = [](char c) {
        return uint8_t(c) <= ' ' && (c == ' ' || c == '\t' || c == '\r');
    };

    void skip_blanks() {
        while (!line_.empty() && is_blank(line_.front())) line_.remove_prefix(1);
    }

    std::string& text_;
    std::string_view unread_, line_;
    char line_end_;
};

} // namespace perfplug
