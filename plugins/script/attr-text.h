// SPDX-License-Identifier: MIT
#pragma once

#include <linux/perf_event.h>

#include <string>

namespace perfplug {

// ", type = 1, size = 128, ...": the members that are not zero, as perf 6.1 lists them.
std::string attr_text(const perf_event_attr& attr);

} // namespace perfplug
