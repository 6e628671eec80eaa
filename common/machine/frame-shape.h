// SPDX-License-Identifier: MIT
// What CFI would say of an instruction, for code whose CFI is absent or says too little.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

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

// Offsets count from the stack pointer as it was on entry to the function.
struct FrameShape {
    struct Location {
        enum class Kind : uint8_t { lost, in_register, on_stack };

        Kind kind = Kind::lost;
        int32_t at = 0; // DWARF's number of the register, or an offset

        bool operator==(const Location&) const = default;
    };

    // Code that realigns its stack keeps an address from before that in a register, or stores it.
    struct Anchor {
        uint8_t reg = 0;                    // by DWARF's number
        std::optional<int32_t> stored_at{}; // from where that register points
        int32_t offset = 0;                 // of the address that is kept
    };
    static constexpr int16_t kept = 0, lost = INT16_MIN;

    FrameState state = FrameState::unknown;
    std::optional<int32_t> stack_pointer{}, frame_pointer{};
    Location return_address{}, callers_frame_pointer{};
    std::optional<Anchor> anchor{}; // only where both pointers are unknown
    // For each of Registers::preserved: the offset at which it is saved, or `kept` or `lost`.
    std::array<int16_t, 10> preserved{};

    bool leads_to_caller() const {
        return (stack_pointer || frame_pointer || anchor) &&
               return_address.kind != Location::Kind::lost;
    }
};

// One thing that an instruction does to a register or to a word of memory.
struct StackEffect {
    enum class Kind : uint8_t {
        copy,    // reg = base + offset
        store,   // [base + offset] = reg
        load,    // reg = [base + offset]
        align,   // reg = base, rounded down
        clear,   // reg = 0
        clobber, // reg = anything
    };
    // Registers go by DWARF's numbers, but for a link register whose number is higher than these.
    // `other` is unknown when an instruction starts, and may carry a value between its effects.
    static constexpr uint8_t link = 32, other = 33;

    Kind kind = Kind::clobber;
    uint8_t reg = other, base = other;
    int32_t offset = 0;
};

} // namespace perfplug
