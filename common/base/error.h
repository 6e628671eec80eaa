// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <system_error>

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

// An exception's text for the user. The standard library's own name neither cause nor remedy.
inline const char* message_of(const std::exception& error) {
    if (const auto* system = dynamic_cast<const std::system_error*>(&error);
        system && system->code() == std::errc::resource_unavailable_try_again)
        return "can't start a thread; give the process more memory or threads (see `ulimit -a`), "
               "or pass -j 1";
    if (!dynamic_cast<const std::bad_alloc*>(&error)) return error.what();
    return "out of memory; give the process more (see `ulimit -a`), or read less, as with --time "
           "or --no-inline";
}

} // namespace perfplug
