// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <string_view>

namespace perfplug {

constexpr std::string_view plt_suffix = "@plt";

// As perf prints a C++, Rust, OCaml or Java name, and c++filt one of D's; any other name is
// returned as it is.
std::string demangle(const char* name);

} // namespace perfplug
