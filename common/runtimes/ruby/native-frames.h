// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/frame-reader.h"

namespace perfplug::cruby {

// Leads a walk from generated code back to the interpreter, and ends it at a thread's start.
std::unique_ptr<FrameReader> make_native_reader(const LoadedRuntime& loaded);

} // namespace perfplug::cruby
