// SPDX-License-Identifier: MIT
#pragma once

#include <new>

namespace perfplug {

// An exception's text for the user. That of std::bad_alloc is only the name of its class.
inline const char* message_of(const std::exception& error) {
    if (!dynamic_cast<const std::bad_alloc*>(&error)) return error.what();
    return "out of memory; give the process more (see `ulimit -a`), or read less, as with --time "
           "or --no-inline";
}

} // namespace perfplug
