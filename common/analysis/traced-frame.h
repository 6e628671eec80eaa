// SPDX-License-Identifier: MIT
// What the registers and the stack hold at one point of a function, as far as unwinding cares.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>

#include "common/machine/arch.h"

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
    std::optional<int32_t> depth() const { return offset_in(arch_->abi.registers.stack_pointer); }
    // False if a return from here would provably go astray.
    bool can_return() const;
    // Whether the effect takes down a frame that some other code must have made.
    bool leaves_foreign_frame(const StackEffect& effect) const;
    FrameShape shape() const;

private:
    struct Value {
        enum class Kind : uint8_t {
            unknown,
            zero,
            stack,       // an address, `offset` from the stack pointer on entry
            moved_stack, // likewise, from where it was last moved by an unknown distance
            return_address,
            callers_frame_pointer,
            preserved, // the caller's value of the register `offset`
        };

        Kind kind = Kind::unknown;
        int32_t offset = 0;

        bool is_address() const { return kind == Kind::stack || kind == Kind::moved_stack; }
        bool operator==(const Value&) const = default;
    };
    struct Slot {
        Value address, value;
    };
    static constexpr size_t usual_slots = 8, most_slots = 24;

    Value address_in(unsigned reg, int32_t plus) const;
    std::optional<int32_t> offset_in(unsigned reg) const;
    Value stored_at(Value address) const;
    void store(Value address, unsigned reg);
    void forget_moved_stack();
    template <class Predicate>
    bool drop_slots(Predicate is_lost);
    bool survives_call(unsigned reg) const;
    std::optional<FrameShape::Anchor> anchor() const;
    int16_t where_preserved(uint8_t reg) const;
    FrameShape::Location find(Value::Kind kind, unsigned home) const;
    FrameState state(const FrameShape& shape) const;

    const Arch* arch_;
    std::array<Value, StackEffect::other + 1> registers_{};
    absl::InlinedVector<Slot, usual_slots> slots_;
};

} // namespace perfplug
