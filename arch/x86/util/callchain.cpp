// SPDX-License-Identifier: MIT
// The kernel writes the sampled address, then follows %rbp. Its own part is walked by ORC, or by
// frame pointers that objtool has checked, and needs no repair.
#include "arch/x86/util/hooks.h"
#include "arch/x86/util/registers.h"
#include "common/code/frame-records.h"

namespace perfplug::x86 {

FrameRule frame_rule(Code& code, const CfiRow& row, uint64_t address) {
    using Kind = RegisterRule::Kind;
    constexpr int64_t record_size = 16;
    if (row.return_address().kind == Kind::undefined) return {FrameState::outermost};
    const RegisterRule saved = row.rule(rbp);
    const CfaRule cfa = row.cfa();
    if (cfa.is(rbp, record_size) && saved.kind == Kind::at_offset && saved.operand == -record_size)
        return {FrameState::framed, true};

    // gcc doesn't say when an epilogue has popped %rbp, but its slot is below the stack then.
    if (saved.kind == Kind::at_offset && cfa.base == rsp && cfa.offset < -saved.operand)
        return {FrameState::frameless, true};
    const uint8_t holds = code.frame_pointer_at(address);
    // A function that realigns its stack builds a record from a copy of its return address.
    if (saved.kind == Kind::at_expression && holds != callers_frame)
        return {FrameState::framed, true};
    return {frame_state(saved.kind != Kind::same && saved.kind != Kind::undefined, holds), true};
}

void repair_user_part(Part& part) {
    repair_frame_records(part, {});
}

} // namespace perfplug::x86
