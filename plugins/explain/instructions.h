// SPDX-License-Identifier: MIT
// A function's instructions as text, with the names of what they call.
#pragma once

#include "common/disassembly/disassembly.h"
#include "plugins/explain/explained-file.h"

namespace perfplug {

Disassembly disassemble_with_names(ExplainedFile& file, const Function& function);

} // namespace perfplug
