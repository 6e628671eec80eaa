// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug {

// By ELF's EM_* number. Null for a machine that no folder here knows.
const Arch* arch_for(uint16_t machine);
// Empty for such a machine.
SampledNames sampled_names_for(uint16_t machine);

} // namespace perfplug
