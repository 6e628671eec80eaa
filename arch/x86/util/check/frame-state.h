// SPDX-License-Identifier: MIT
// What is known of the registers and the stack at one point of one path through a function.
#pragma once

#include <array>

#include "arch/x86/util/form.h"

namespace perfplug::x86::validator {

using encoded::no_register, encoded::opaque_register, encoded::register_count;
using encoded::rax, encoded::rbp, encoded::rip, encoded::rsp;

constexpr uint64_t word_size = 8;

struct Value {
    enum class Kind : uint8_t {
        unknown,
        stack,         // `number` bytes from %rsp as it was on entry
        aligned_stack, // likewise from %rsp as the instruction at `site` aligned it
        lost_stack,    // likewise from whatever the instruction at `site` put in %rsp
        callers_rbp,
        return_address,
        constant,    // `number`
        into_table,  // `number` plus an unknown index
        table_entry, // `width` bytes from the table at `number`, plus origin() if `has_origin`
    };

    Kind kind = Kind::unknown;
    uint8_t width = 0;
    bool has_origin = false;
    int32_t site = 0;
    uint64_t number = 0;

    bool operator==(const Value&) const = default;
    bool is_stack() const { return kind >= Kind::stack && kind <= Kind::lost_stack; }
    uint64_t origin() const { return number + site; }
    Value plus(uint64_t distance) const {
        return {kind, width, has_origin, site, number + distance};
    }
};

// What paths that meet must agree on.
struct Outline {
    int32_t depth = 0; // of %rsp, where `has_depth`
    bool has_depth = true;
    bool is_set_up = false;  // a frame was set up, and the caller's %rbp isn't back yet
    bool is_scratch = false; // %rbp has held something else than a frame pointer
    bool in_subroutine = false;

    bool differs_in_depth(const Outline& other) const {
        return has_depth && other.has_depth && depth != other.depth;
    }
};

class FrameState {
public:
    FrameState(); // on entry

    // For any Op but those of the flow of control, of which it takes only Form::writes.
    void execute(const DecodedInstruction& instruction);
    void push(Value value);
    void release(uint64_t bytes) { registers_[rsp].number += bytes; }
    void clobber(uint8_t reg) { registers_[reg] = {}; }
    void lose_stack(const DecodedInstruction& instruction) { set(rsp, {}, instruction); }
    void assume_rsp_equals(uint8_t reg);
    // As an unwind hint says: the return address ends `distance` above %rsp, or %rbp is a frame.
    void assume_depth(uint64_t distance);
    void assume_frame();

    Value read(const Operand& operand, const DecodedInstruction& instruction) const;
    Outline outline() const;

    // %rbp points at the caller's %rbp, and the return address is next to it.
    bool has_frame() const { return is_frame(registers_[rbp]); }
    // %rbp points at a frame that the next call's return address completes, as Go makes for the
    // routines that it enters in the middle.
    bool lends_frame() const;
    // %rbp is 0 and the caller's is gone: the ABI's mark of a thread's first function.
    bool is_outermost() const;
    bool is_set_up() const { return is_set_up_; }
    bool is_scratch() const { return is_scratch_; }
    // The caller's %rbp was pushed, but not to set up a frame.
    bool has_freed_rbp() const { return has_freed_rbp_; }
    bool has_lost_stack() const { return registers_[rsp].kind == Value::Kind::lost_stack; }
    bool is_aligned_for_call() const;
    // Fit for a return or a sibling call, but for what is_scratch() says.
    bool is_as_on_entry() const;

    // The function called a label of its own, so a `ret` may not be leaving it.
    bool in_subroutine = false;
    // An exception led here, and its unwinder may have popped arguments: the depth is a guess.
    bool after_unwinding = false;

private:
    struct Slot {
        Value address, value;
    };

    bool is_frame(const Value& frame) const;
    Value address_of(const Operand& operand, const DecodedInstruction& instruction) const;
    Value load(const Value& address) const;
    void store(const Value& address, const Value& value);
    Value pop();
    void write(const Operand& operand, const DecodedInstruction& instruction, const Value& value);
    void set(uint8_t reg, const Value& value, const DecodedInstruction& instruction);
    void set_rbp(const Value& value);
    Value difference(const DecodedInstruction& instruction) const;
    Value masked(const DecodedInstruction& instruction) const;

    std::array<Value, register_count> registers_;
    std::array<Slot, 7> slots_; // the few words of the stack that matter
    uint8_t slot_count_ = 0;
    bool is_set_up_ = false, is_scratch_ = false, has_freed_rbp_ = false;
};

} // namespace perfplug::x86::validator
