// SPDX-License-Identifier: MIT
// What the registers and the stack hold at one point of a function, as far as unwinding cares.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>

#include "common/code/arch.h"

namespace perfplug {

class TracedFrame {
public:
    // As a call leaves it.
    explicit TracedFrame(const Arch& arch);

    void apply(const StackEffect& effect);
    void call();
    // Keeps what holds in both. True if that is less than before.
    bool meet(const TracedFrame& other);

    // The stack pointer's distance from where it was on entry.
    std::optional<int32_t> depth() const { return offset_in(arch_->registers.stack_pointer); }
    // False if a return from here would provably go astray.
    bool can_return() const;
    // Whether the effect takes down a frame that some other code must have made.
    bool leaves_foreign_frame(const StackEffect& effect) const;
    FrameShape shape() const;

private:
    struct Value {
        enum class Kind : uint8_t { unknown, zero, stack, return_address, callers_frame_pointer };

        Kind kind = Kind::unknown;
        int32_t offset = 0; // of an address on the stack

        bool operator==(const Value&) const = default;
    };
    struct Slot {
        int32_t offset;
        Value value;
    };
    static constexpr size_t most_slots = 8;

    std::optional<int32_t> offset_in(unsigned reg, int32_t plus = 0) const;
    Value stored_at(std::optional<int32_t> offset) const;
    FrameShape::Location find(Value::Kind kind, unsigned home) const;
    FrameState state(const FrameShape& shape) const;

    const Arch* arch_;
    std::array<Value, StackEffect::other + 1> registers_{};
    absl::InlinedVector<Slot, most_slots> slots_;
};

} // namespace perfplug
