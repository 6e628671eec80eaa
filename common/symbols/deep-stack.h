// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <functional>

namespace perfplug {

// Does `action` on a stack of `size` bytes, waits for it, and passes on what it throws. Does
// nothing if the system has no room for such a stack.
void run_on_deep_stack(size_t size, const std::function<void()>& action);

} // namespace perfplug
