// SPDX-License-Identifier: MIT
#include "common/code/part.h"

namespace perfplug {

Entry Entry::at(Code& code, uint64_t address, bool is_return_address) {
    Entry entry;
    const uint64_t inside = address - is_return_address;
    entry.ground = Ground::binary;
    entry.site = {&code, address};
    entry.routine = {&code, code.functions().at(inside)};
    entry.rule = code.rule_at(inside);
    entry.may_be_return_address = entry.rule.state == FrameState::signal_return ||
                                  code.arch().follows_call(code.elf(), address);
    // The dynamic linker's entry point has no CFI, and no symbol once it is stripped.
    constexpr uint64_t longest_entry_code = 128;
    entry.is_start_up = entry.rule.state == FrameState::outermost ||
                        (entry.routine ? code.is_start_up(*entry.routine.function)
                                       : code.elf().entry() &&
                                             inside - entry_point(code.elf(), code.elf().entry()) <
                                                 longest_entry_code);
    return entry;
}

perfplug_reason Entry::why_unknown() const {
    switch (ground) {
    case Ground::binary: return PERFPLUG_NO_CFI;
    case Ground::jit: return PERFPLUG_JIT_CODE;
    default: return PERFPLUG_NO_BINARY;
    }
}

Certainty Part::enters(const Entry& caller, const Entry& callee) const {
    if (!caller.may_be_return_address) return Certainty::no;
    return caller.routine && callee.routine ? paths->enters(caller.site, callee.routine)
                                            : Certainty::maybe;
}

// After its function has made a call, it points back into that function. A call through a pointer
// might have been recursion, but that is far less likely.
bool Part::is_return_address_of(const Entry& link_register, const Entry& leaf) const {
    const Certainty entered = enters(link_register, leaf);
    return entered == Certainty::yes ||
           (entered == Certainty::maybe &&
            (!leaf.rule.return_address_is_saved || link_register.routine != leaf.routine));
}

// A recursive call that has returned leaves a value that looks right, so that one needs proof.
bool Part::link_fits() const {
    const Entry &leaf = (*this)[0], &link_register = (*this)[1];
    const bool may_be_left_over =
        leaf.rule.return_address_is_saved && link_register.routine == leaf.routine;
    return is_return_address_of(link_register, leaf) &&
           (size() == 2 || enters((*this)[2], link_register) >=
                               (may_be_left_over ? Certainty::yes : Certainty::maybe));
}

const Gap* Part::gap(const Entry& caller, const Entry& callee) const {
    const bool are_known =
        caller.routine && callee.routine && caller.rule.state != FrameState::signal_return;
    return are_known ? &paths->gap(caller.site, callee.routine) : nullptr;
}

void Part::judge(perfplug_verdict gravity, perfplug_reason reason, uint32_t culprit) {
    if (gravity > verdict.verdict) verdict = {gravity, reason, culprit};
}

void Part::drop_stale(uint32_t index) {
    drop_quietly(index);
    judge(PERFPLUG_MENDED, PERFPLUG_STALE_ENTRY, 0);
}

void Part::add_link() {
    edits.push_back({Edit::Kind::add_link, 1, PERFPLUG_FRAMELESS});
    judge(PERFPLUG_MENDED, PERFPLUG_FRAMELESS, 0);
}

void Part::fill(uint32_t index, const Gap* gap, perfplug_reason reason, uint32_t culprit) {
    const bool is_whole = gap && gap->is_whole;
    if (!is_whole) edits.push_back({Edit::Kind::add_missing, index, reason});
    for (size_t i = gap ? gap->frames.size() : 0; i-- > 0;)
        edits.push_back({Edit::Kind::add_inferred, index, reason, &gap->frames[i]});
    judge(is_whole ? PERFPLUG_MENDED : PERFPLUG_MARKED, reason, culprit);
}

void Part::truncate_after(uint32_t last, perfplug_reason reason, bool is_its_fault) {
    edits.push_back({Edit::Kind::add_truncated, last + 1, reason});
    end_after(last);
    judge(PERFPLUG_MARKED, reason, is_its_fault ? last : lost_caller);
}

void Part::ends_early(uint32_t last) {
    truncate_after(last, is_at_depth_limit ? PERFPLUG_DEPTH_LIMIT : PERFPLUG_UNREADABLE);
}

void Part::cannot_check(uint32_t index) {
    judge(PERFPLUG_UNCHECKED, (*this)[index].why_unknown(), index);
}

} // namespace perfplug
