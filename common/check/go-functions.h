// SPDX-License-Identifier: MIT
// A Go program has no .eh_frame, but its runtime's table of functions survives stripping.
#pragma once

#include "common/check/image.h"

namespace perfplug::check {

// By address. Empty unless Go 1.18 or later made the file.
std::vector<ElfSymbol> read_go_functions(const Image& image);

} // namespace perfplug::check
