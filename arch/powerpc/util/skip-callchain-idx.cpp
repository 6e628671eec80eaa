// SPDX-License-Identifier: MIT
// The kernel writes NIP, then LR, then the LR save slot of each frame up the back chain. It can't
// know which of the first two callers is real; the CFI at NIP can:
//
//   frame allocated   return address      do
//   no                in LR or r0         keep all
//   yes               in LR or r0         drop the first save slot: it is stale
//   yes               saved on the stack  drop LR: a duplicate, or left by an earlier call
//   no                saved on the stack  keep LR if it verifies, else infer the caller
//
// tests/arch/powerpc/skip-callchain-idx-test.cpp has a case for each row.
#include "arch/powerpc/util/hooks.h"
#include "common/repair/subchain.h"

namespace perfplug::powerpc {
namespace {

constexpr uint32_t nip = 0, link = 1, first_slot = 2;

bool link_verifies(const Subchain& subchain) {
    return is_trampoline(subchain[link], &subchain[nip]) || subchain.link_fits();
}

// With a hardware event NIP may come from SIAR, a few instructions behind LR and r1. If those have
// moved on into a callee or out of the frame, LR is no duplicate, and the code shows it.
bool link_has_skidded(const Subchain& subchain) {
    return subchain.may_skid && subchain.size() > first_slot &&
           subchain.enters(subchain[first_slot], subchain[nip]) == Certainty::no &&
           link_verifies(subchain);
}

// A kernel with transactional memory doesn't know its own signal frames, and walks on through the
// interrupted function's. That slot is stale, and so is the next unless the function had saved LR.
// Gives the first frame that can be trusted.
uint32_t cross_signal(Subchain& subchain, uint32_t trampoline, uint32_t slot) {
    const bool second_verifies =
        slot + 2 < subchain.size() &&
        subchain.enters(subchain[slot + 2], subchain[slot + 1]) == Certainty::yes;
    const uint32_t trusted = slot + (second_verifies ? 1 : 2);
    if (trusted < subchain.size()) {
        for (; slot < trusted; ++slot) subchain.drop_quietly(slot);
        subchain.fill(trusted, nullptr, PERFPLUG_SIGNAL, trampoline);
    } else if (subchain.is_last) {
        subchain.truncate_after(trampoline, PERFPLUG_SIGNAL);
    }
    return trusted;
}

// LR was overwritten while there is no frame, so the first slot is already the caller's caller;
// or no call leads here from it, and this is a signal handler. Gives the first frame that stays.
uint32_t infer_caller(Subchain& subchain) {
    subchain.drop_stale(link);
    const bool has_slot =
        subchain.size() > first_slot && subchain[first_slot].may_be_return_address;
    const SkippedCallers* skipped =
        has_slot ? subchain.skipped_between(subchain[first_slot], subchain[nip]) : nullptr;
    if (skipped ? !skipped->is_bridged : !has_slot) return cross_signal(subchain, nip, first_slot);
    subchain.fill(first_slot, skipped, PERFPLUG_STALE_ENTRY, nip);
    return first_slot;
}

// The first two frames that stay.
struct Top {
    uint32_t caller = link, next = first_slot;
};

Top repair_top(Subchain& subchain) {
    if (subchain.walked_callee) return {};
    const FrameRule rule = subchain[nip].rule;
    const bool has_frame = rule.state == FrameState::framed;
    if (rule.state == FrameState::unknown) subchain.cannot_check(nip);
    if (subchain.size() <= link || (!has_frame && rule.state != FrameState::frameless)) return {};

    if (has_frame && !rule.return_address_is_saved) {
        if (subchain.size() > first_slot) subchain.drop_stale(first_slot);
        return {link, first_slot + 1};
    }
    if (has_frame) {
        // The kernel zeroes a first slot of its own stack that equals LR.
        const bool slot_was_duplicate =
            subchain.size() > first_slot && subchain[first_slot].is_zero &&
            subchain.enters(subchain[link], subchain[nip]) != Certainty::no;
        if (slot_was_duplicate || link_has_skidded(subchain)) return {};
        subchain.drop_stale(link);
        return {first_slot, first_slot + 1};
    }
    if (!rule.return_address_is_saved || link_verifies(subchain)) return {};
    const uint32_t trusted = infer_caller(subchain);
    return {trusted, trusted + 1};
}

} // namespace

FrameRule frame_rule(const BinaryIndex&, const FrameRow& row, uint64_t) {
    using Kind = RegisterRule::Kind;
    const RegisterRule return_address = row.return_address;
    if (return_address.kind == Kind::undefined) return {FrameState::outermost};
    // r0 is a stop on the way to the stack. Any other register is a place to keep it, as glibc
    // does around scv, which overwrites LR.
    const bool is_in_link = return_address.kind == Kind::same ||
                            (return_address.kind == Kind::in_register &&
                             (return_address.operand == r0 || return_address.operand == lr));
    return {row.cfa.is(r1, 0) ? FrameState::frameless : FrameState::framed, !is_in_link};
}

// The ABI makes every function keep the back chain, so past the top only signals and the end
// matter.
void repair_user_chain(Subchain& subchain) {
    if (subchain[nip].is_root && subchain[nip].rule.state != FrameState::framed)
        return subchain.end_after(nip);
    uint32_t last = nip;
    Top at = is_trampoline(subchain[nip], nullptr) ? Top{nip, first_slot} : repair_top(subchain);
    if (at.caller == nip) subchain.drop_quietly(link);
    for (; at.caller < subchain.size(); at = {at.next, at.next + 1}) {
        if (subchain[at.caller].is_zero) continue;
        const bool is_signal =
            subchain[last].site.code && is_trampoline(subchain[at.caller], &subchain[last]);
        last = at.caller;
        if (is_signal && (at.next = cross_signal(subchain, last, at.next)) >= subchain.size())
            return;
    }
    if (!subchain.is_last) return;

    uint32_t root = last;
    while (root > first_slot && !subchain[root].is_root) --root;
    if (subchain[root].is_root && root > first_slot) return subchain.end_after(root);
    // A back chain that ends in an empty slot has ended on purpose.
    const bool is_cut = last + 1 == subchain.size() && subchain[last].holder &&
                        !subchain[last].is_root && !subchain[nip].is_root;
    if (subchain.is_at_depth_limit || is_cut) subchain.ends_early(subchain.size() - 1);
}

// Without --vmlinux there is no CFI, and only what can't be a return address goes.
void repair_kernel_chain(Subchain& subchain) {
    if (subchain[nip].rule.state != FrameState::unknown) return (void)repair_top(subchain);
    subchain.cannot_check(nip);
    for (uint32_t index = link; index <= first_slot && index < subchain.size(); ++index)
        if (!subchain[index].may_be_return_address || subchain[index].site.address % 4)
            subchain.drop_stale(index);
}

std::string_view describe(FrameRule rule) {
    switch (rule.state) {
    case FrameState::framed:
        return rule.return_address_is_saved ? "drop LR" : "drop the first save slot";
    case FrameState::frameless:
        return rule.return_address_is_saved ? "keep LR if it verifies, else infer the caller"
                                            : "keep all";
    case FrameState::unknown: return "leave as it is, and count as not checkable";
    default: return "keep all";
    }
}

} // namespace perfplug::powerpc
