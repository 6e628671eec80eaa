// SPDX-License-Identifier: MIT
#pragma once

#include "common/elf/elf-file.h"
#include "common/runtimes/process-memory.h"

namespace perfplug {

// A runtime's file in a running process, which may not have started the runtime yet. The file and
// the memory outlive any reader that is made from this.
struct LoadedRuntime {
    const ElfView& elf;
    uint64_t bias; // from the file's addresses to the process's
    const ProcessMemory& memory;
};

} // namespace perfplug
