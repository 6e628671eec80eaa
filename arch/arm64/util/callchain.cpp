// SPDX-License-Identifier: MIT
// The kernel writes the sampled address, then follows x29. perf records x30 beside the chain.
#include "arch/arm64/util/hooks.h"
#include "common/repair/frame-records.h"

namespace perfplug::arm64 {

// CFI says when x29 is saved, but not when it is pointed at the new record: the code does.
FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address) {
    const RegisterRule return_address = row.return_address, frame_pointer = row.frame_pointer;
    if (return_address.kind == RegisterRule::Kind::undefined) return {FrameState::outermost};
    uint8_t holds = code.frame_pointer_at(address);
    const bool saves_record =
        frame_pointer.is_saved() && return_address.operand == frame_pointer.operand + int64_t{8};
    if (holds == 0 && saves_record) holds = own_frame; // a .cold part, which has no prologue
    return {frame_state(frame_pointer.is_saved(), holds),
            return_address.kind != RegisterRule::Kind::same};
}

// The record that the kernel makes for a signal holds the interrupted x30, which may be stale.
void repair_user_chain(Subchain& subchain) {
    repair_frame_records(subchain, {.stale_after_signal = 1});
}

std::string_view describe(FrameRule rule) {
    if (rule.state == FrameState::frameless)
        return "add x30 as the caller; without it infer the caller, or mark [missing]";
    return describe_frame_records(rule);
}

} // namespace perfplug::arm64
