// SPDX-License-Identifier: MIT
// What all recordings of a run share.
#pragma once

#include "common/symbols/binary-cache.h"
#include "host/process/address-space.h"
#include "host/loader/command-line.h"

namespace perfplug {

struct Workspace {
    Workspace(const CommandLine& command_line, Messages& messages);

    const CommandLine& line;
    const Options& options;
    Messages& messages;
    const bool uses_threads;
    Memory memory;
    const SearchOptions search;
    BinaryCache binaries{search};
    Frames frames{memory};
    SpaceIds space_ids;
    uint32_t next_thread_id = 0, next_stack_id = 0;
};

} // namespace perfplug
