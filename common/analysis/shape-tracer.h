// SPDX-License-Identifier: MIT
// Follows the stack pointer, the frame pointer and the return address along a function's paths.
#pragma once

#include "common/analysis/body.h"
#include "common/machine/arch.h"

namespace perfplug {

// One shape for each instruction, as it is before that runs. Empty if the function makes no sense
// as one that is called. `text` holds the function.
std::vector<FrameShape> trace_shapes(const Arch& arch, const Text& text, const Body& body);

} // namespace perfplug
