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
uint32_t replace_first_slot(Subchain& subchain) {
    if (subchain.size() <= second_slot || !subchain[second_slot].may_be_return_address)
        return subchain.break_after(leaf, PERFPLUG_UNREADABLE);
    subchain.drop_stale(first_slot);
    subchain.fill(second_slot, subchain.skipped_between(subchain[second_slot], subchain[leaf]),
                  PERFPLUG_STALE_ENTRY, leaf);
    return second_slot;
}

// A back chain that is not stored yet is often right, from the last call of the same function. In a
// recursion, a call of it then may or may not be the latest.
bool is_ambiguous(const Subchain& subchain) {
    if (subchain.size() <= first_slot || !subchain[first_slot].may_be_return_address ||
        subchain.enters(subchain[first_slot], subchain[leaf]) != Certainty::yes)
        return false;
    const SkippedCallers* skipped = subchain.skipped_between(subchain[first_slot], subchain[leaf]);
    return skipped && skipped->is_bridged;
}

uint32_t repair_top(Subchain& subchain) {
    const FrameRule rule = subchain[leaf].rule;
    if (rule.state == FrameState::overwritten && is_ambiguous(subchain)) {
        subchain.fill(first_slot, nullptr, PERFPLUG_FRAMELESS, leaf);
        return first_slot;
    }
    if (rule.state != FrameState::framed || rule.return_address_is_saved ||
        subchain[leaf].is_root || subchain.size() <= first_slot ||
        is_trampoline(subchain[first_slot], &subchain[leaf]))
        return leaf;
    return subchain.link_fits() ? leaf : replace_first_slot(subchain);
}

} // namespace

FrameRule frame_rule(const BinaryIndex& code, const FrameRow& row, uint64_t address) {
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
void repair_user_chain(Subchain& subchain) {
    repair_frame_records(subchain, {.stale_after_signal = 1, .first = repair_top(subchain)});
}

std::string_view describe(FrameRule rule) {
    if (rule.state == FrameState::framed && !rule.return_address_is_saved)
        return "keep the first save slot if it verifies, else infer the caller";
    return describe_frame_records(rule);
}

} // namespace perfplug::s390
