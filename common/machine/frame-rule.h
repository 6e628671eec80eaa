// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>

namespace perfplug {

// Whether the kernel's walk can see a function's caller.
enum class FrameState : uint8_t {
    unknown,       // no CFI, or CFI that the code belies
    framed,        // its frame is linked in, so the walk goes on with its own return address
    frameless,     // the frame pointer is still its caller's
    doubtful,      // overwritten on some paths to here
    overwritten,   // the frame pointer holds something else
    outermost,     // it has no caller
    signal_return, // the trampoline that a signal handler returns to
};

// What a sample at one instruction holds, in two bytes.
struct FrameRule {
    FrameState state = FrameState::unknown;
    bool return_address_is_saved = false; // on the stack, rather than still in a register

    bool operator==(const FrameRule&) const = default;
};

} // namespace perfplug
