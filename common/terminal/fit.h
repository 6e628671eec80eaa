// SPDX-License-Identifier: MIT
// Fits text into a terminal's columns. The text must have been through printable().
#pragma once

#include <string>
#include <string_view>

namespace perfplug {

constexpr std::string_view cut_mark = "...";

// A wide character takes two columns, and a combining one none.
size_t width_of(std::string_view text);

// Each gives text of at most `width` columns.
std::string cut_end(std::string_view text, size_t width);
std::string cut_middle(std::string_view text, size_t width);
// Drops template arguments, the most deeply nested first, and only then the middle.
std::string cut_name(std::string_view name, size_t width);

// With `replacement` for each list of template arguments that lies inside `depth` others.
std::string without_arguments(std::string_view name, size_t depth, std::string_view replacement);

} // namespace perfplug
