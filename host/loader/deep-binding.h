// SPDX-License-Identifier: MIT
#pragma once

namespace perfplug {

// dlopen() with RTLD_DEEPBIND, except that what it loads shares the program's exception unwinder.
//
// Stock perf links libunwind, whose _Unwind_* functions come before libgcc's, so libstdc++ throws
// through those. Deep binding gives a plugin libgcc's _Unwind_Resume, which aborts on the other's
// exception after the first destructor. `flags` must have RTLD_NOW.
//
// musl has no deep binding, so there it is a plain dlopen().
void* dlopen_deeply(const char* path, int flags);

} // namespace perfplug
