// SPDX-License-Identifier: MIT
#pragma once

#include "common/disassembly/disassembly.h"

namespace perfplug::s390 {

Disassembly disassemble(const Text& text);

} // namespace perfplug::s390
