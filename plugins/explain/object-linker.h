// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"

namespace perfplug {

// An object file or a kernel module as if it had been linked: its sections have addresses and
// segments, and its branches and CFI are relocated. This uses `object` up.
ElfFile link_object(const ElfFile& object, const Arch& arch);

} // namespace perfplug
