// SPDX-License-Identifier: MIT
// What the registers and the stack hold at one point of a function, as far as its frame depends on
// them. Repair and `check` both see every architecture through this.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>

#include "common/machine/abi.h"

namespace perfplug {

struct TracedValue {
    enum class Kind : uint16_t {
        unknown,
        zero,
        stack,         // an address, `offset` from the stack pointer on entry
        aligned_stack, // likewise, from what the instruction at `site` rounded down
        lost_stack,    // likewise, from whatever that instruction made the stack pointer
        return_address,
        callers_frame_pointer,
        preserved, // the caller's value of the register `offset`
    };

    Kind kind = Kind::unknown;
    uint16_t site = 0; // the low bits of an address
    int32_t offset = 0;

    static constexpr TracedValue on_stack(int32_t offset) { return {Kind::stack, 0, offset}; }
    bool is_address() const { return kind >= Kind::stack && kind <= Kind::lost_stack; }
    bool has_base_of(TracedValue other) const { return kind == other.kind && site == other.site; }
    // Unknown, unless this is an address.
    TracedValue plus(int32_t distance) const {
        TracedValue sum = *this;
        return is_address() && !__builtin_add_overflow(offset, distance, &sum.offset)
                   ? sum
                   : TracedValue();
    }
    bool operator==(const TracedValue&) const = default;
};

class TracedFrame {
public:
    using Kind = TracedValue::Kind;

    // As a call leaves it.
    explicit TracedFrame(const Abi& abi);

    // The effects of the instruction at `address`. False if they change nothing.
    bool apply(std::span<const StackEffect> effects, uint64_t address);
    // Loses the registers that a call need not keep. `also_kept` has a bit for each exception.
    void call(uint64_t also_kept = 0);
    // Keeps what holds in both. True if that is less than before.
    bool meet(const TracedFrame& other);

    // Registers go by the numbers of StackEffect.
    TracedValue operator[](unsigned reg) const { return registers_[reg]; }
    TracedValue& operator[](unsigned reg) { return registers_[reg]; }
    TracedValue stored_at(TracedValue address) const;
    bool store(TracedValue address, TracedValue value);
    bool has_stored(Kind kind) const;

    // The stack pointer's distance from where it was on entry.
    std::optional<int32_t> depth() const { return offset_in(abi_->registers.stack_pointer); }
    // Whether the caller's frame pointer and the return address are there, as the ABI lays them
    // out.
    bool is_record(TracedValue address) const;
    FrameState state() const;
    FrameShape shape() const;

private:
    struct StackSlot {
        TracedValue address, value;
    };
    static constexpr size_t usual_slots = 8, most_slots = 24;

    std::optional<int32_t> offset_in(unsigned reg) const;
    bool apply_store(const StackEffect& effect, uint16_t site);
    TracedValue new_base(Kind kind, uint16_t site);
    template <class Predicate>
    bool drop_slots(Predicate is_lost);
    std::optional<FrameShape::Anchor> anchor() const;
    int16_t where_preserved(uint8_t reg) const;
    FrameShape::Location find(Kind kind, unsigned home) const;

    const Abi* abi_;
    std::array<TracedValue, StackEffect::other + 1> registers_{};
    absl::InlinedVector<StackSlot, usual_slots> slots_;
};

} // namespace perfplug
