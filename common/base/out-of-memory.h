// SPDX-License-Identifier: MIT
#pragma once

#include <new>
#include <system_error>

namespace perfplug {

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
