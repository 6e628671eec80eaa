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
#include "arch/powerpc/util/registers.h"
#include "common/repair/subchain.h"

namespace perfplug::powerpc {
namespace {

constexpr uint32_t nip = 0, link = 1, first_slot = 2;

bool link_verifies(const Subchain& part) {
    return is_trampoline(part[link], &part[nip]) || part.link_fits();
}

// With a hardware event NIP may come from SIAR, a few instructions behind LR and r1. If those have
// moved on into a callee or out of the frame, LR is no duplicate, and the code shows it.
bool link_has_skidded(const Subchain& part) {
    return part.may_skid && part.size() > first_slot &&
           part.enters(part[first_slot], part[nip]) == Certainty::no && link_verifies(part);
}

// A kernel with transactional memory doesn't know its own signal frames, and walks on through the
// interrupted function's. That slot is stale, and so is the next unless the function had saved LR.
// Gives the first entry that can be trusted.
uint32_t cross_signal(Subchain& part, uint32_t trampoline, uint32_t slot) {
    const bool second_verifies =
        slot + 2 < part.size() && part.enters(part[slot + 2], part[slot + 1]) == Certainty::yes;
    const uint32_t trusted = slot + (second_verifies ? 1 : 2);
    if (trusted < part.size()) {
        for (; slot < trusted; ++slot) part.drop_quietly(slot);
        part.fill(trusted, nullptr, PERFPLUG_SIGNAL, trampoline);
    } else if (part.is_last) {
        part.truncate_after(trampoline, PERFPLUG_SIGNAL);
    }
    return trusted;
}

// LR was overwritten while there is no frame, so the first slot is already the caller's caller;
// or no call leads here from it, and this is a signal handler. Gives the first entry that stays.
uint32_t infer_caller(Subchain& part) {
    part.drop_stale(link);
    const bool has_slot = part.size() > first_slot && part[first_slot].may_be_return_address;
    const SkippedCallers* gap = has_slot ? part.gap(part[first_slot], part[nip]) : nullptr;
    if (gap ? !gap->is_bridged : !has_slot) return cross_signal(part, nip, first_slot);
    part.fill(first_slot, gap, PERFPLUG_STALE_ENTRY, nip);
    return first_slot;
}

// The first two entries that stay.
struct Top {
    uint32_t caller = link, next = first_slot;
};

Top repair_top(Subchain& part) {
    if (part.walked_callee) return {};
    const FrameRule rule = part[nip].rule;
    const bool has_frame = rule.state == FrameState::framed;
    if (rule.state == FrameState::unknown) part.cannot_check(nip);
    if (part.size() <= link || (!has_frame && rule.state != FrameState::frameless)) return {};

    if (has_frame && !rule.return_address_is_saved) {
        if (part.size() > first_slot) part.drop_stale(first_slot);
        return {link, first_slot + 1};
    }
    if (has_frame) {
        // The kernel zeroes a first slot of its own stack that equals LR.
        const bool slot_was_duplicate = part.size() > first_slot && part[first_slot].is_zero &&
                                        part.enters(part[link], part[nip]) != Certainty::no;
        if (slot_was_duplicate || link_has_skidded(part)) return {};
        part.drop_stale(link);
        return {first_slot, first_slot + 1};
    }
    if (!rule.return_address_is_saved || link_verifies(part)) return {};
    const uint32_t trusted = infer_caller(part);
    return {trusted, trusted + 1};
}

} // namespace

FrameRule frame_rule(BinaryIndex&, const FrameRow& row, uint64_t) {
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
void repair_user_chain(Subchain& part) {
    if (part[nip].is_root && part[nip].rule.state != FrameState::framed) return part.end_after(nip);
    uint32_t last = nip;
    Top at = is_trampoline(part[nip], nullptr) ? Top{nip, first_slot} : repair_top(part);
    if (at.caller == nip) part.drop_quietly(link);
    for (; at.caller < part.size(); at = {at.next, at.next + 1}) {
        if (part[at.caller].is_zero) continue;
        const bool is_signal = part[last].site.code && is_trampoline(part[at.caller], &part[last]);
        last = at.caller;
        if (is_signal && (at.next = cross_signal(part, last, at.next)) >= part.size()) return;
    }
    if (!part.is_last) return;

    uint32_t root = last;
    while (root > first_slot && !part[root].is_root) --root;
    if (part[root].is_root && root > first_slot) return part.end_after(root);
    // A back chain that ends in an empty slot has ended on purpose.
    const bool is_cut =
        last + 1 == part.size() && part[last].routine && !part[last].is_root && !part[nip].is_root;
    if (part.is_at_depth_limit || is_cut) part.ends_early(part.size() - 1);
}

// Without --vmlinux there is no CFI, and only what can't be a return address goes.
void repair_kernel_chain(Subchain& part) {
    if (part[nip].rule.state != FrameState::unknown) return (void)repair_top(part);
    part.cannot_check(nip);
    for (uint32_t index = link; index <= first_slot && index < part.size(); ++index)
        if (!part[index].may_be_return_address || part[index].site.address % 4)
            part.drop_stale(index);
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
