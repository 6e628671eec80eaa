// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "common/plugin/host.h"

namespace perfplug {

// The lines, each starting with #, that `perf script --header` prints first.
std::string header_text(const Host& host, const perfplug_recording& recording);

} // namespace perfplug
