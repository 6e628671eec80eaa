// SPDX-License-Identifier: MIT
// Lets a plugin that was loaded with RTLD_DEEPBIND throw exceptions.
//
// Stock perf links libunwind, whose _Unwind_* functions come before libgcc's, so libstdc++ throws
// through those. Deep binding would give the plugin libgcc's _Unwind_Resume, which aborts on the
// other's exception after the first destructor. This one hands over to the one that threw.
#pragma once

#include <dlfcn.h>

#include <cstdlib>

struct _Unwind_Exception; // NOLINT(bugprone-reserved-identifier)

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::used, gnu::visibility("hidden")]] inline void _Unwind_Resume(
    _Unwind_Exception* exception) {
    void* resume = dlsym(dlopen(nullptr, RTLD_NOW), "_Unwind_Resume");
    if (!resume) resume = dlsym(RTLD_NEXT, "_Unwind_Resume"); // in a host without an unwinder
    reinterpret_cast<void (*)(_Unwind_Exception*)>(resume)(exception);
    std::abort();
}
