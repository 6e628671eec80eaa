// SPDX-License-Identifier: MIT
// Finds where a thread keeps its frames. Its execution context changes with each fiber, and a
// native thread may run one Ruby thread after another. So the list starts at the thread-local
// variable ruby_current_ec, which follows both.
#pragma once

#include "common/runtimes/ruby/ruby-globals.h"

namespace perfplug::cruby {

struct ContextPointer {
    uint64_t address = 0;
    // Its distance from the thread's pthread_t, if it is that variable.
    std::optional<int32_t> from_pthread{};
};

// Nothing if Ruby has no such thread. Throws Unverified.
std::optional<ContextPointer> context_pointer_of(const Objects& objects, uint64_t vm_address,
                                                 int32_t tid, uint64_t stack_pointer);

} // namespace perfplug::cruby
