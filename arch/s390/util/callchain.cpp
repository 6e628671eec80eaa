// SPDX-License-Identifier: MIT
// The kernel writes the sampled address, then r14's save slot in each frame up the back chain. A
// frame's back chain and the slot in the frame above it make a frame record, but for two things:
// the back chain is optional, and a leaf may have a frame and leave r14 where it is.
//
//   the leaf has                    the first slot is        do
//   no frame                        its caller's             infer the caller
//   a back chain, and r14 saved     its own                  keep all
//   a back chain, and r14 unsaved   left by an earlier call  keep it if it verifies, else infer
//   a frame without a back chain    anything                 keep what verifies, or mark the break
#include "arch/s390/util/hooks.h"
#include "common/repair/frame-records.h"

namespace perfplug::s390 {
namespace {

constexpr uint32_t leaf = 0, first_slot = 1, second_slot = 2;

// Gives the first entry that needs no more care.
uint32_t replace_first_slot(Subchain& part) {
    if (part.size() <= second_slot || !part[second_slot].may_be_return_address)
        return part.break_after(leaf, PERFPLUG_UNREADABLE);
    part.drop_stale(first_slot);
    part.fill(second_slot, part.gap(part[second_slot], part[leaf]), PERFPLUG_STALE_ENTRY, leaf);
    return second_slot;
}

// A back chain that is not stored yet is often right, from the last call of the same function. In a
// recursion, a call of it then may or may not be the latest.
bool is_ambiguous(const Subchain& part) {
    if (part.size() <= first_slot || !part[first_slot].may_be_return_address ||
        part.enters(part[first_slot], part[leaf]) != Certainty::yes)
        return false;
    const SkippedCallers* gap = part.gap(part[first_slot], part[leaf]);
    return gap && gap->is_bridged;
}

uint32_t repair_top(Subchain& part) {
    const FrameRule rule = part[leaf].rule;
    if (rule.state == FrameState::overwritten && is_ambiguous(part)) {
        part.fill(first_slot, nullptr, PERFPLUG_FRAMELESS, leaf);
        return first_slot;
    }
    if (rule.state != FrameState::framed || rule.return_address_is_saved || part[leaf].is_root ||
        part.size() <= first_slot || is_trampoline(part[first_slot], &part[leaf]))
        return leaf;
    return part.link_fits() ? leaf : replace_first_slot(part);
}

} // namespace

FrameRule frame_rule(BinaryIndex& code, const FrameRow& row, uint64_t address) {
    if (code.elf().word_size() != hooks.abi.word_size) return {}; // 31-bit code has other frames
    const RegisterRule return_address = row.return_address;
    if (return_address.kind == RegisterRule::Kind::undefined) return {FrameState::outermost};
    const CfaRule cfa = row.cfa;
    if (cfa.is(r15, hooks.abi.cfa_on_entry()))
        return {FrameState::frameless, return_address.is_saved()};
    // CFI has no word for the back chain. A leaf may set a frame pointer and make no frame.
    const uint8_t holds = code.frame_pointer_at(address);
    if (holds == callers_frame && cfa.is(r11, hooks.abi.cfa_on_entry()))
        return {FrameState::frameless, return_address.is_saved()};
    return {frame_state(true, holds & ~callers_frame), return_address.is_saved()};
}

// A signal frame's back chain leads to the interrupted function's frame, whose slot is stale.
void repair_user_chain(Subchain& part) {
    repair_frame_records(part, {.stale_after_signal = 1, .first = repair_top(part)});
}

std::string_view describe(FrameRule rule) {
    if (rule.state == FrameState::framed && !rule.return_address_is_saved)
        return "keep the first save slot if it verifies, else infer the caller";
    return describe_frame_records(rule);
}

} // namespace perfplug::s390
