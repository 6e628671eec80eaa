// SPDX-License-Identifier: MIT
#pragma once

#include <any>

#include "common/elf/elf-file.h"
#include "common/runtimes/process-memory.h"

namespace perfplug {

// A runtime's file in a running process, which may not have started the runtime yet. The file and
// the memory outlive any reader that is made from this.
struct LoadedRuntime {
    const ElfView& elf;
    uint64_t bias; // from the file's addresses to the process's
    const ProcessMemory& memory;
    // For an InterpreterReader: a place for what the readers of all processes with this file share,
    // or null. Only one of them runs at a time.
    std::any* shared = nullptr;
};

} // namespace perfplug
