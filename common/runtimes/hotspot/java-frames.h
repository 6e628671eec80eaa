// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/frame-reader.h"

namespace perfplug::jvm {

// Names and unwinds the frames of a JVM's generated code. Its C++ code has CFI.
std::unique_ptr<FrameReader> read_frames(const LoadedRuntime& library);

} // namespace perfplug::jvm
