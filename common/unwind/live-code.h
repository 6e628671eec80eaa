// SPDX-License-Identifier: MIT
// A perf map gives no bytes, but while `perfplug record` runs, the process that made them has them.
#pragma once

#include "common/base/hash-map.h"
#include "common/machine/arch.h"

namespace perfplug {

class LiveCode {
public:
    // For generated code whose every function starts by pushing the frame pointer: whether the next
    // instructions show it to be framed or frameless.
    FrameState state_at(const Arch& arch, int32_t pid, uint64_t address);

private:
    // For when the process has gone.
    HashMap<std::pair<int32_t, uint64_t>, FrameState> latest_;
};

} // namespace perfplug
