// SPDX-License-Identifier: MIT
#pragma once

#include "common/disassembly/disassembly.h"

namespace perfplug::x86 {

Disassembly disassemble(const Text& text, unsigned word_size);

} // namespace perfplug::x86
