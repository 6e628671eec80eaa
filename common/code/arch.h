// SPDX-License-Identifier: MIT
// The one table of hooks that each folder of arch/ fills in. A hook may be null.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/elf/elf-file.h"

namespace perfplug {

class CheckJob; // common/check/check-job.h

// A piece of linker-made code that jumps to wherever a GOT or PLT slot points.
struct Stub {
    uint64_t start = 0, end = 0;
    uint64_t slot = 0; // the address of that slot
};

struct Arch {
    std::string_view name;

    // All stubs of a linked file, in any order.
    std::vector<Stub> (*find_stubs)(const ElfView& elf) = nullptr;

    // Checks that a file's functions keep frame pointers.
    void (*check_frames)(CheckJob& job) = nullptr;
};

} // namespace perfplug
