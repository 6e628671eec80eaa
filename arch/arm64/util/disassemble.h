// SPDX-License-Identifier: MIT
#pragma once

#include "common/disassembly/disassembly.h"

namespace perfplug::arm64 {

Disassembly disassemble(const Text& text);

} // namespace perfplug::arm64
