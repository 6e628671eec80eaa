// SPDX-License-Identifier: MIT
// What CFI would say of an instruction, for code whose CFI is absent or says too little.
#pragma once

#include <optional>

#include "common/code/frame-rule.h"

namespace perfplug {

// Offsets count from the stack pointer as it was on entry to the function.
struct FrameShape {
    struct Location {
        enum class Kind : uint8_t { lost, in_register, on_stack };

        Kind kind = Kind::lost;
        int32_t at = 0; // DWARF's number of the register, or an offset

        bool operator==(const Location&) const = default;
    };

    FrameState state = FrameState::unknown;
    std::optional<int32_t> stack_pointer{}, frame_pointer{};
    Location return_address{}, callers_frame_pointer{};

    bool leads_to_caller() const {
        return (stack_pointer || frame_pointer) && return_address.kind != Location::Kind::lost;
    }
};

// One thing that an instruction does to a register or to a word of memory.
struct StackEffect {
    enum class Kind : uint8_t {
        copy,    // reg = base + offset
        store,   // [base + offset] = reg
        load,    // reg = [base + offset]
        clear,   // reg = 0
        clobber, // reg = anything
    };
    // Registers go by DWARF's numbers, and this one stands for any value that is not followed.
    static constexpr uint8_t other = 32;

    Kind kind = Kind::clobber;
    uint8_t reg = other, base = other;
    int32_t offset = 0;
};

} // namespace perfplug
