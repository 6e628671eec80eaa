// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace perfplug {

// Something that the user can mend. Its text names the file, the cause and the remedy.
struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A mistake on the command line: exit status 2.
struct UsageError : Error {
    using Error::Error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::vformat(format, fmt::make_format_args(args...)));
}

template <class... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
    throw UsageError(fmt::vformat(format, fmt::make_format_args(args...)));
}

} // namespace perfplug
