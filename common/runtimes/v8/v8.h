// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/runtime.h"

namespace perfplug {

extern const Runtime v8;

namespace js {

// The line is 0 if it is unknown.
inline std::string anonymous_name(uint32_t line) {
    return line ? "(anonymous:" + std::to_string(line) + ")" : "(anonymous)";
}

std::unique_ptr<FrameReader> read_frames(const LoadedRuntime& loaded);

} // namespace js
} // namespace perfplug
