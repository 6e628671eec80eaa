// SPDX-License-Identifier: MIT
// What a chain itself shows of generated code that is not known to keep frame pointers.
#pragma once

#include "common/repair/subchain.h"

namespace perfplug {

// Whether the frame after one of such code is its return address.
enum class JitLink : uint8_t { holds, skips, unknown };

class JitLinks {
public:
    // Leaf first, as a walk by frame pointer found them.
    explicit JitLinks(std::span<const FrameFacts* const> frames) : frames_(frames) {}

    JitLink after(size_t index);

private:
    JitLink of_unknown_jit(size_t native_caller) const;

    std::span<const FrameFacts* const> frames_;
    std::optional<bool> shows_flag_;
    size_t run_end_ = 0; // of the latest run of generated code
    JitLink run_link_ = JitLink::unknown;
};

} // namespace perfplug
