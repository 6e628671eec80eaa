// SPDX-License-Identifier: MIT
#include "common/repair/subchain.h"

#include "common/base/prefetch.h"

namespace perfplug {

FrameFacts FrameFacts::at(const BinaryIndex& code, uint64_t address, bool is_return_address) {
    FrameFacts facts;
    facts.backing = Backing::binary;
    facts.site = {&code, address};
    for (const uint64_t near : {address, address - cache_line})
        prefetch_line(code.elf().bytes_at(near).data());
    const uint64_t inside = address - is_return_address;
    const At at = is_return_address ? At::call : At::instruction;
    facts.holder = {&code, code.functions().at(inside)};
    facts.role = code.role_at(inside);
    const std::optional<FrameShape> shape = code.shape_at(inside, at);
    facts.rule = code.rule_at(inside, shape);
    if (shape) facts.shape = std::make_shared<FrameShape>(*shape);

    facts.may_be_return_address = code.arch().decoder.follows_call(code.elf(), address);
    const AfterClone task = code.after_clone(inside);
    facts.may_start_task = task == AfterClone::either && !is_return_address;
    const bool is_planted = is_return_address && !facts.may_be_return_address;
    if (facts.rule.state == FrameState::signal_return) {
        facts.may_be_return_address = true;
    } else if (code.is_in_signal_trampoline(address, is_return_address)) {
        facts.rule = {FrameState::signal_return};
        facts.shape = std::make_shared<FrameShape>(FrameShape{FrameState::signal_return});
        facts.may_be_return_address = true;
    } else if (facts.role == FunctionRole::root || (task == AfterClone::new_task && !is_planted) ||
               (is_planted && code.is_planted_return_address(address))) {
        facts.make_outermost();
    }
    facts.is_root =
        facts.rule.state == FrameState::outermost ||
        (facts.role == FunctionRole::leaves_stack && is_return_address) ||
        (facts.holder ? code.is_root(*facts.holder.function) : code.is_near_entry_point(inside));
    return facts;
}

void FrameFacts::make_outermost() {
    rule = {FrameState::outermost};
    shape = std::make_shared<FrameShape>(FrameShape{FrameState::outermost});
    may_be_return_address = is_root = true;
}

perfplug_reason FrameFacts::why_unknown() const {
    switch (backing) {
    case Backing::binary: return PERFPLUG_NO_CFI;
    case Backing::jit: return PERFPLUG_JIT_CODE;
    case Backing::return_probe: return PERFPLUG_RETURN_PROBE;
    default: return PERFPLUG_NO_BINARY;
    }
}

Certainty Subchain::enters(const FrameFacts& caller, const FrameFacts& callee) const {
    if (!caller.may_be_return_address) return Certainty::no;
    if (!caller.holder || !callee.holder) return Certainty::maybe;
    if (may_search) return paths->enters(caller.site, callee.holder);
    const Certainty* known = paths->known_to_enter(caller.site, callee.holder);
    needs_search |= !known;
    return known ? *known : Certainty::maybe;
}

// After its function has made a call, it points back into that function. A call through a pointer
// might have been recursion, but that is far less likely.
bool Subchain::is_return_address_of(const FrameFacts& link_register, const FrameFacts& leaf) const {
    const Certainty entered = enters(link_register, leaf);
    return entered == Certainty::yes ||
           (entered == Certainty::maybe &&
            (!leaf.rule.return_address_is_saved || link_register.holder != leaf.holder));
}

// A recursive call that has returned leaves a value that looks right, so that one needs proof.
bool Subchain::link_fits() const {
    const FrameFacts &leaf = (*this)[0], &link_register = (*this)[1];
    const bool may_be_left_over =
        leaf.rule.return_address_is_saved && link_register.holder == leaf.holder;
    return is_return_address_of(link_register, leaf) &&
           (size() == 2 || enters((*this)[2], link_register) >=
                               (may_be_left_over ? Certainty::yes : Certainty::maybe));
}

const SkippedCallers* Subchain::skipped_between(const FrameFacts& caller,
                                                const FrameFacts& callee) const {
    const bool are_known =
        caller.holder && callee.holder && caller.rule.state != FrameState::signal_return;
    if (!are_known) return nullptr;
    if (may_search) return &paths->skipped_between(caller.site, callee.holder);
    const SkippedCallers* known = paths->known_between(caller.site, callee.holder);
    needs_search |= !known;
    return known;
}

// Whether the next frame can't be what a walk finds after this one.
bool Subchain::is_link_refuted(uint32_t index) const {
    const FrameFacts &frame = (*this)[index], &next = (*this)[index + 1];
    if (frame.role != FunctionRole::ordinary || is_trampoline(next, &frame) ||
        next.rule.state == FrameState::outermost || enters(next, frame) != Certainty::no)
        return false;
    if (frame.rule.state != FrameState::frameless) return frame.rule.state == FrameState::framed;
    const SkippedCallers* between = skipped_between(next, frame);
    return between && !between->is_bridged;
}

uint32_t Subchain::sound_tail(uint32_t index) const {
    uint32_t first = index + 1;
    while (first < size() && !((*this)[first].is_root && (*this)[first].may_be_return_address))
        ++first;
    if (first >= size()) return 0;
    while (first > index + 1 && (*this)[first - 1].may_be_return_address &&
           !is_link_refuted(first - 1))
        --first;
    return first;
}

void Subchain::judge(perfplug_verdict gravity, perfplug_reason reason, uint32_t culprit) {
    if (gravity > verdict.verdict) verdict = {gravity, reason, culprit};
}

void Subchain::drop_stale(uint32_t index) {
    drop_quietly(index);
    judge(PERFPLUG_MENDED, PERFPLUG_STALE_ENTRY, 0);
}

void Subchain::add_link() {
    edits.push_back({Edit::Kind::add_link, 1, PERFPLUG_FRAMELESS});
    judge(PERFPLUG_MENDED, PERFPLUG_FRAMELESS, 0);
}

void Subchain::fill(uint32_t index, const SkippedCallers* skipped, perfplug_reason reason,
                    uint32_t culprit) {
    const bool is_whole = skipped && skipped->is_whole;
    if (!is_whole) edits.push_back({Edit::Kind::add_missing, index, reason});
    for (size_t i = skipped ? skipped->frames.size() : 0; i-- > 0;)
        edits.push_back({Edit::Kind::add_inferred, index, reason, &skipped->frames[i]});
    judge(is_whole ? PERFPLUG_MENDED : PERFPLUG_MARKED, reason, culprit);
}

void Subchain::truncate_after(uint32_t last, perfplug_reason reason, bool is_its_fault) {
    edits.push_back({Edit::Kind::add_truncated, last + 1, reason});
    end_after(last);
    judge(PERFPLUG_MARKED, reason, is_its_fault ? last : lost_caller);
}

uint32_t Subchain::break_after(uint32_t last, perfplug_reason reason, bool is_its_fault) {
    const uint32_t tail = sound_tail(last);
    if (!tail) {
        truncate_after(last, reason, is_its_fault);
        return size();
    }
    for (uint32_t refuted = last + 1; refuted < tail; ++refuted) drop_quietly(refuted);
    fill(tail, nullptr, reason, is_its_fault ? last : lost_caller);
    return tail;
}

void Subchain::ends_early(uint32_t last) {
    truncate_after(last, is_at_depth_limit ? PERFPLUG_DEPTH_LIMIT : PERFPLUG_UNREADABLE);
}

void Subchain::cannot_check(uint32_t index) {
    judge(PERFPLUG_UNCHECKED, (*this)[index].why_unknown(), index);
}

} // namespace perfplug
