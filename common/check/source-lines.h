// SPDX-License-Identifier: MIT
#pragma once

#include <elfutils/libdw.h>

#include <span>

#include "common/check/report.h"

namespace perfplug::check {

// Gives each finding the source line of the address with its index. `dwarf` may be null.
void add_source_lines(Dwarf* dwarf, std::span<const uint64_t> addresses,
                      std::span<FrameFinding> findings);

} // namespace perfplug::check
