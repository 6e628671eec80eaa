// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace perfplug::check {

// Calls visit(number, line) for each line of a file that a person may have edited, trimmed. Leaves
// out empty lines and those that start with #.
void for_each_line(const std::string& path, uint64_t largest_size,
                   const std::function<void(unsigned, std::string_view)>& visit);

} // namespace perfplug::check
