// SPDX-License-Identifier: MIT
// The kernel writes the sampled address, then ra, then follows s0; but ra takes the place of the
// first record's return address, which is lost:
//
//   the first record is   ra                          do
//   the leaf's            still its return address    keep all
//   the leaf's            left by a call              drop ra, infer the caller
//   its caller's          still its return address    keep ra, infer the caller's caller
//   its caller's          left by a call              drop ra, mark [missing]
#include "arch/riscv/util/hooks.h"
#include "common/repair/frame-records.h"

namespace perfplug::riscv {
namespace {

constexpr uint32_t pc = 0, link = 1, second_record = 2;

// Replaces what ra displaced. `callee` is the last entry that is known to be right.
void infer_after(Subchain& subchain, uint32_t callee) {
    const bool has_own_record = subchain[callee].rule.state == FrameState::framed;
    subchain.fill(second_record,
                  has_own_record
                      ? subchain.skipped_between(subchain[second_record], subchain[callee])
                      : nullptr,
                  callee == pc ? PERFPLUG_STALE_ENTRY : PERFPLUG_FRAMELESS, pc);
}

} // namespace

FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address) {
    using Kind = RegisterRule::Kind;
    constexpr int64_t record_size = 16;
    const RegisterRule return_address = row.return_address, saved = row.frame_pointer;
    if (return_address.kind == Kind::undefined) return {FrameState::outermost};
    const uint8_t holds = code.frame_pointer_at(address);
    FrameState state = frame_state(saved.is_saved(), holds);
    // gcc's leaves save s0 alone, where ra belongs, and the kernel follows whatever lies below it.
    if (row.cfa.is(s0, 0) && holds != callers_frame)
        state = saved.operand == -record_size ? FrameState::framed : FrameState::overwritten;
    return {state, return_address.kind != Kind::same};
}

void repair_user_chain(Subchain& subchain) {
    const FrameState state = subchain[pc].rule.state;
    if (subchain.size() <= link || subchain.walked_callee || state == FrameState::unknown ||
        subchain[pc].is_root)
        return repair_frame_records(subchain, {});

    const bool keeps_link =
        state == FrameState::framed && subchain[link].holder == subchain[pc].holder
            ? subchain.link_fits()
            : subchain.is_return_address_of(subchain[link], subchain[pc]);
    if (!keeps_link) subchain.drop_stale(link);
    if (keeps_link && state == FrameState::framed)
        return repair_frame_records(subchain, {.first = link});

    const uint32_t last_right = keeps_link ? link : pc;
    if (subchain[last_right].is_root) return subchain.end_after(last_right);
    if (subchain.size() <= second_record || !subchain[second_record].may_be_return_address ||
        (state != FrameState::framed && state != FrameState::frameless))
        return subchain.truncate_after(last_right, PERFPLUG_NO_FRAME_POINTER);
    infer_after(subchain, last_right);
    repair_frame_records(subchain, {.first = second_record});
}

std::string_view describe(FrameRule rule) {
    switch (rule.state) {
    case FrameState::framed: return "keep ra if it verifies, else infer the caller";
    case FrameState::frameless: return "keep ra if it verifies, and infer the caller's caller";
    case FrameState::doubtful:
    case FrameState::overwritten: return "keep ra if it verifies, and mark [truncated]";
    default: return describe_frame_records(rule);
    }
}

} // namespace perfplug::riscv
