// SPDX-License-Identifier: MIT
// Finds a thread's PyThreadState among those of all interpreters.
#pragma once

#include "common/runtimes/cpython/layout.h"
#include "common/runtimes/process-memory.h"

namespace perfplug::python {

struct ThreadPlace {
    uint64_t state = 0, pthread = 0;
    // Where the C library keeps a pointer to the state for this thread, or 0. That outlasts the
    // state, of which a thread that calls Python now and then gets a new one each time.
    uint64_t slot = 0;
};

// `runtime` is the process's address of _PyRuntime.
std::optional<ThreadPlace> find_thread(const Layout& layout, const ProcessMemory& memory,
                                       uint64_t runtime, int32_t inner_tid);

} // namespace perfplug::python
