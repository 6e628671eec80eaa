// SPDX-License-Identifier: MIT
// libtraceevent's parser trusts its input: a damaged format can make it crash, spin, or corrupt the
// heap on its way out. So each parse is tried in a throwaway process first.
#pragma once

#include <cstddef>
#include <functional>

namespace perfplug::tracepoint {

struct Rehearsal {
    size_t passed; // how many steps returned true
    bool has_died; // in the next one
};

// Runs step(0) to step(count - 1) in a child process, until one of them returns false.
Rehearsal rehearse(size_t count, const std::function<bool(size_t)>& step);

} // namespace perfplug::tracepoint
