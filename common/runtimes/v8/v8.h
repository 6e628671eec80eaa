// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/runtime.h"

namespace perfplug {

extern const Runtime v8;

namespace js {

std::unique_ptr<FrameReader> read_frames(const LoadedRuntime& loaded);

} // namespace js
} // namespace perfplug
