// SPDX-License-Identifier: MIT
// What is kept of a script's text: where its lines start, and which class each method is in. V8
// knows neither until it is asked.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace perfplug::js {

std::string to_utf8(std::u16string_view text);

// Positions count UTF-16 units, as V8's do.
class SourceText {
public:
    SourceText() = default;
    explicit SourceText(std::u16string_view text);

    // From 1, or 0 if the position is not in the text.
    uint32_t line_at(int32_t position) const;
    // Empty unless the parameters of a named class's method start there.
    std::string_view class_at(int32_t position) const;
    size_t bytes_used() const;

    struct Method {
        uint32_t position = 0, owner = 0;
    };

private:
    std::vector<uint32_t> line_ends_;
    std::vector<std::string> classes_;
    std::vector<Method> methods_; // by position
};

} // namespace perfplug::js
