// SPDX-License-Identifier: MIT
#pragma once

#include "common/check/report.h"
#include "common/machine/arch.h"

namespace perfplug {

namespace check {

struct CheckOptions {
    unsigned threads = 1;
    bool wants_paths = false, wants_lines = false;
};

} // namespace check

// One file for an architecture's check_frames(), which throws an Error if the file is damaged.
class CheckJob {
public:
    const Arch& arch;
    const ElfView& elf;   // an object file is relocated in place, so it must be the job's own
    const ElfView* debug; // a linked file's separate debug file, or null
    check::CheckOptions options;
    check::FileReport report;
};

} // namespace perfplug
