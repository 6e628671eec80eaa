// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include <string_view>

namespace perfplug {

// The name under which `perfplug record` has the host read its stream.
inline constexpr const char* live_recording_name = "record";

// Whether its processes are this machine's, and most likely still run.
inline bool is_live(const perfplug_recording& recording) {
    return recording.is_pipe && recording.path &&
           recording.path == std::string_view(live_recording_name);
}

} // namespace perfplug
