// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/path-state.h"

namespace perfplug::x86::validator {
namespace {

constexpr TracedValue callers_rbp{TracedValue::Kind::callers_frame_pointer},
    standard_frame = TracedValue::on_stack(-word_size);

} // namespace

void PathState::apply(std::span<const StackEffect> effects, const DecodedInstruction& instruction) {
    frame_.apply(effects, instruction.address);
    if (instruction.op == Op::push && !is_set_up_)
        has_freed_rbp_ |= frame_.stored_at(at(rsp)) == callers_rbp;
    if (!(instruction.writes >> rbp & 1)) return;
    if (after_unwinding && instruction.op == Op::pop && at(rbp).kind != Kind::stack)
        at(rbp) = callers_rbp;
    note_new_rbp();
}

void PathState::note_new_rbp() {
    if (at(rbp) == callers_rbp) {
        is_set_up_ = false;
        return;
    }
    // Like objtool, accept a frame that is apart from the return address, until there is a call.
    is_scratch_ = frame_.stored_at(at(rbp)) != callers_rbp;
    is_set_up_ |= !is_scratch_;
    has_freed_rbp_ &= is_scratch_;
}

void PathState::lose_stack(const DecodedInstruction& instruction) {
    const StackEffect loss{StackEffect::Kind::clobber, dwarf_numbers[rsp]};
    frame_.apply({&loss, 1}, instruction.address);
}

void PathState::assume_rsp_equals(uint8_t reg) {
    if (at(reg).is_address()) at(rsp) = at(reg);
}

void PathState::assume_depth(int32_t distance) {
    if (distance == word_size) *this = PathState();
    at(rsp) = TracedValue::on_stack(word_size - distance);
}

void PathState::assume_frame() {
    frame_.store(standard_frame, callers_rbp);
    at(rbp) = standard_frame;
    note_new_rbp();
}

// Assembly may have replaced its return address.
bool PathState::is_frame(TracedValue address) const {
    return address == standard_frame ? frame_.stored_at(address) == callers_rbp
                                     : frame_.is_record(address);
}

// %rbp may also point at a frame that the call's own return address completes, for a routine that
// is entered in the middle.
bool PathState::has_frame() const {
    if (is_frame(at(rbp))) return true;
    const TracedValue link = frame_.stored_at(at(rbp));
    return at(rbp) == at(rsp).plus(-2 * word_size) && (link == callers_rbp || is_frame(link));
}

bool PathState::is_aligned_for_call() const {
    constexpr int64_t alignment = 16;
    return at(rsp).kind != Kind::stack || (at(rsp).offset + int64_t{word_size}) % alignment == 0;
}

} // namespace perfplug::x86::validator
