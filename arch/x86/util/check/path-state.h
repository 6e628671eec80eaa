// SPDX-License-Identifier: MIT
// The frame at one point of one path, with the history that objtool's findings depend on.
#pragma once

#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"
#include "common/analysis/traced-frame.h"

namespace perfplug::x86::validator {

using encoded::no_register, encoded::opaque_register, encoded::register_count;
using encoded::rax, encoded::rbp, encoded::rip, encoded::rsp;

constexpr int32_t word_size = 8;

// What paths that meet must agree on.
struct StackSketch {
    int32_t depth = 0; // of %rsp, where `has_depth`
    bool has_depth = true;
    bool is_set_up = false;  // a frame was set up, and the caller's %rbp isn't back yet
    bool is_scratch = false; // %rbp has held something else than a frame pointer
    bool in_subroutine = false;

    bool differs_in_depth(const StackSketch& other) const {
        return has_depth && other.has_depth && depth != other.depth;
    }
};

class PathState {
public:
    void apply(std::span<const StackEffect> effects, const DecodedInstruction& instruction);
    // Assembly relies on what its own callees keep, so only the result is lost.
    void call() { at(rax) = {}; }
    void release(int32_t bytes) { at(rsp) = at(rsp).plus(bytes); }
    void lose_stack(const DecodedInstruction& instruction);
    void assume_rsp_equals(uint8_t reg);
    // As an unwind hint says: the return address ends `distance` above %rsp, or %rbp is a frame.
    void assume_depth(int32_t distance);
    void assume_frame();

    StackSketch sketch() const {
        return {int32_t(0U - at(rsp).offset), at(rsp).kind == Kind::stack && !after_unwinding,
                is_set_up_, is_scratch_, in_subroutine};
    }
    // Whether a call from here has a frame.
    bool has_frame() const;
    bool is_outermost() const {
        return at(rbp).kind == Kind::zero && frame_.state() == FrameState::outermost;
    }
    bool is_set_up() const { return is_set_up_; }
    bool is_scratch() const { return is_scratch_; }
    // The caller's %rbp was pushed, but not to set up a frame.
    bool has_freed_rbp() const { return has_freed_rbp_; }
    bool has_lost_stack() const { return at(rsp).kind == Kind::lost_stack; }
    bool is_aligned_for_call() const;
    // Fit for a return or a sibling call, but for what is_scratch() says.
    bool is_as_on_entry() const {
        return !is_set_up_ && (at(rsp) == TracedValue::on_stack(0) || after_unwinding);
    }

    // The function called a label of its own, so a `ret` may not be leaving it.
    bool in_subroutine = false;
    // An exception led here, and its unwinder may have popped arguments: the depth is a guess.
    bool after_unwinding = false;

private:
    using Kind = TracedValue::Kind;

    TracedValue at(uint8_t reg) const { return frame_[dwarf_numbers[reg]]; }
    TracedValue& at(uint8_t reg) { return frame_[dwarf_numbers[reg]]; }
    bool is_frame(TracedValue address) const;
    void note_new_rbp();

    bool is_set_up_ = false, is_scratch_ = false, has_freed_rbp_ = false;
    TracedFrame frame_{abi};
};

} // namespace perfplug::x86::validator
