// SPDX-License-Identifier: MIT
// Apart from the table of hooks, so that only `check` links the validators.
#pragma once

#include "common/check/check-job.h"

namespace perfplug {

using FrameCheck = void (*)(CheckJob& job);

// By an ELF file's e_machine. Null if that architecture's frames can't be checked.
FrameCheck frame_check_for(uint16_t machine);

} // namespace perfplug
