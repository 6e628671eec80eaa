// SPDX-License-Identifier: MIT
#pragma once

#include "common/disassembly/disassembly.h"

namespace perfplug::riscv {

Disassembly disassemble(const Text& text);

} // namespace perfplug::riscv
