// SPDX-License-Identifier: MIT
#include "common/repair/frame-records.h"

#include "common/repair/jit-links.h"

namespace perfplug {
namespace {

// Whether the call before `caller` enters `callee`, and can't lead there in any other way.
bool is_only_caller(const Subchain& subchain, const FrameFacts& caller, const FrameFacts& callee) {
    if (subchain.enters(caller, callee) != Certainty::yes) return false;
    const SkippedCallers* skipped = subchain.skipped_between(caller, callee);
    return skipped && !skipped->is_bridged;
}

class Walk {
public:
    Walk(Subchain& subchain, FrameRecords records) : subchain_(subchain), records_(records) {}

    void run() {
        uint32_t index = records_.first;
        if (subchain_.link && subchain_.is_return_address_of(*subchain_.link, subchain_[0])) {
            subchain_.add_link();
            // The pair that the kernel found next is the leaf's caller's, or an ancestor's of that.
            const bool is_usable = subchain_[0].rule.state == FrameState::frameless;
            index = is_usable ? step(*subchain_.link, 0)
                              : cross_skipped(*subchain_.link, 0, FrameState::doubtful);
        }
        while (index < subchain_.size()) {
            const FrameFacts& frame = subchain_[index];
            const bool is_plain = frame.rule.state == FrameState::framed && !frame.is_in_vdso &&
                                  frame.role == FunctionRole::ordinary &&
                                  !frame.may_be_in_prologue && index + 1 < subchain_.size() &&
                                  subchain_[index + 1].may_be_return_address;
            index = is_plain ? index + 1 : step(frame, index);
        }
        if (shows_frameless_callers_) keep_if_exact();
    }

private:
    static constexpr uint32_t done = UINT32_MAX;

    // Deals with what follows `frame`, which stands at or just after `index`. Gives the next index.
    uint32_t step(const FrameFacts& frame, uint32_t index) {
        const FrameState state = frame.rule.state;
        const bool is_last =
            index + 1 == subchain_.size() || !subchain_[index + 1].may_be_return_address;
        const uint32_t callee = &frame == subchain_.link ? 0 : index - 1;
        if (is_trampoline(frame,
                          callee < subchain_.size() ? &subchain_[callee] : subchain_.walked_callee))
            return cross_signal(index);
        if (frame.backing == FrameFacts::Backing::return_probe) return cross_return_probe(index);
        if (frame.is_root && (is_last || !goes_on_past_root(frame, index))) {
            subchain_.end_after(index);
            return done;
        }
        if (frame.may_be_in_prologue && !is_last)
            return cross_skipped(frame, index, FrameState::frameless);
        if (state == FrameState::unknown) return pass_unknown(frame, index);
        return state == FrameState::framed ? follow(frame, index)
                                           : cross_skipped(frame, index, state);
    }

    // A stack that was given up may be in use again, so what was read from it has to verify.
    bool goes_on_past_root(const FrameFacts& root, uint32_t index) const {
        const bool is_framed = root.rule.state == FrameState::framed;
        if (root.role != FunctionRole::leaves_stack) return is_framed;
        if (subchain_.sound_tail(index) != index + 1) return false;
        if (is_framed) return subchain_.enters(subchain_[index + 1], root) == Certainty::yes;
        const SkippedCallers* skipped = subchain_.skipped_between(subchain_[index + 1], root);
        return skipped && skipped->is_traced;
    }

    // The next frame is from the function's own record.
    uint32_t follow(const FrameFacts& frame, uint32_t index) {
        const uint32_t next = index + 1;
        const bool has_switched = frame.role == FunctionRole::switches_stack;
        if (next == subchain_.size() && (subchain_.is_at_depth_limit || !has_switched)) {
            subchain_.ends_early(index);
            return done;
        }
        if (next < subchain_.size()) {
            const FrameFacts& caller = subchain_[next];
            if (frame.role == FunctionRole::injected && caller.site.code)
                return step(FrameFacts::at(*caller.site.code, caller.site.address, false), next);
            if (caller.may_be_return_address) return next;
            if (caller.is_zero && frame.never_returns() && !has_switched) {
                subchain_.end_after(index);
                return done;
            }
            // The recording may just lack a mapping.
            if (caller.backing == FrameFacts::Backing::unmapped && !caller.is_zero &&
                subchain_.sound_tail(next) == next + 1)
                return next;
        }
        return subchain_.break_after(index,
                                     has_switched ? PERFPLUG_STACK_SWITCH : PERFPLUG_UNREADABLE);
    }

    uint32_t pass_unknown(const FrameFacts& frame, uint32_t index) {
        const uint32_t next = index + 1;
        const JitLink link = frame.backing == FrameFacts::Backing::jit && &frame != subchain_.link
                                 ? jit_links_.after(index)
                                 : JitLink::unknown;
        if (link == JitLink::holds) return follow(frame, index);
        if (link == JitLink::skips) {
            subchain_.fill(next, nullptr, PERFPLUG_JIT_CODE, index);
            return next;
        }
        if (!frame.is_zero) subchain_.cannot_check(index);
        if (next < subchain_.size() && subchain_[next].may_be_return_address) return next;
        if (next == subchain_.size() && subchain_.is_at_depth_limit) {
            subchain_.ends_early(index);
            return done;
        }
        // Without the binary, this may as well be the root.
        if (frame.backing == FrameFacts::Backing::jit ||
            frame.backing == FrameFacts::Backing::binary)
            return subchain_.break_after(index, frame.why_unknown());
        if (subchain_.is_at_depth_limit) subchain_.ends_early(subchain_.size() - 1);
        return done;
    }

    // The interrupted function is only in the signal's context, which the kernel doesn't read.
    uint32_t cross_signal(uint32_t index) {
        const uint32_t next = index + 1 + records_.stale_after_signal;
        if (next >= subchain_.size() || !subchain_[next].may_be_return_address)
            return subchain_.break_after(index, PERFPLUG_SIGNAL);
        for (uint32_t stale = index + 1; stale < next; ++stale) subchain_.drop_quietly(stale);
        subchain_.fill(next, nullptr, PERFPLUG_SIGNAL, index);
        return next;
    }

    // The kernel has put its trampoline in the place of a probed function's return address.
    uint32_t cross_return_probe(uint32_t index) {
        const uint32_t next = index + 1, probed = index ? index - 1 : 0;
        if (index) subchain_.drop_quietly(index);
        if (next == subchain_.size() || !subchain_[next].may_be_return_address)
            return subchain_.break_after(index, PERFPLUG_RETURN_PROBE);
        subchain_.fill(next, subchain_.skipped_between(subchain_[next], subchain_[probed]),
                       PERFPLUG_RETURN_PROBE, probed);
        return next;
    }

    // Whether the frame after a return address fits it, as noise would hardly do.
    bool is_confirmed(uint32_t index) const {
        const FrameFacts& frame = subchain_[index];
        if (frame.is_root || !frame.holder || frame.rule.state == FrameState::signal_return)
            return true;
        if (index + 1 == subchain_.size()) return false;
        if (frame.rule.state == FrameState::framed)
            return subchain_.enters(subchain_[index + 1], frame) != Certainty::no;
        const SkippedCallers* skipped = subchain_[index + 1].may_be_return_address
                                            ? subchain_.skipped_between(subchain_[index + 1], frame)
                                            : nullptr;
        return skipped && skipped->is_bridged;
    }

    // The frame switched stacks to run the one before it.
    const SkippedCallers& better_by_closure(const SkippedCallers& skipped, uint32_t index) const {
        const FrameFacts* closure = index ? &subchain_[index - 1] : subchain_.walked_callee;
        if (!closure || !closure->holder) return skipped;
        const SkippedCallers& given =
            subchain_.paths->giver_of(closure->holder, subchain_[index].holder);
        if (!given.is_whole) return skipped;
        const Site site = given.frames[0].site;
        const FrameFacts giver = FrameFacts::at(*site.code, site.address, true);
        const FrameFacts& next = subchain_[index + 1];
        const bool fits = next.rule.state == FrameState::outermost ||
                          subchain_.enters(next, giver) != Certainty::no;
        return fits ? given : skipped;
    }

    // The frame has no record, so the next one is not its return address, unless the code shows so.
    uint32_t cross_skipped(const FrameFacts& frame, uint32_t index, FrameState state) {
        const uint32_t next = index + 1;
        const bool has_switched = frame.role == FunctionRole::switches_stack;
        if (next == subchain_.size() && subchain_.is_at_depth_limit) {
            subchain_.ends_early(index);
            return done;
        }
        if (next < subchain_.size() && subchain_[next].may_be_return_address) {
            const FrameFacts& caller = subchain_[next];
            const Certainty was_added = index == 0 ? records_.has_leafs_caller : Certainty::no;
            const bool may_be_added =
                was_added != Certainty::no && subchain_.enters(caller, frame) != Certainty::no;
            if (may_be_added && was_added == Certainty::yes) return next;
            if (is_only_caller(subchain_, caller, frame)) {
                shows_frameless_callers_ = shows_frameless_callers_ || index > 0;
                return next;
            }
            const SkippedCallers* skipped =
                may_be_added ? nullptr : subchain_.skipped_between(caller, frame);
            if (has_switched && skipped && !skipped->is_whole && state == FrameState::frameless)
                skipped = &better_by_closure(*skipped, index);
            const bool is_proved = skipped && !skipped->frames.empty() &&
                                   (skipped->is_traced || state == FrameState::frameless);
            const bool is_likely = state == FrameState::frameless ||
                                   (state == FrameState::doubtful && skipped && skipped->is_traced);
            if (is_proved || (is_likely && is_confirmed(next))) {
                // The call that might name the caller is in a file that we lack.
                if (caller.backing == FrameFacts::Backing::no_binary)
                    subchain_.fill(next, skipped, PERFPLUG_NO_BINARY, next);
                else
                    subchain_.fill(next, skipped,
                                   has_switched ? PERFPLUG_STACK_SWITCH : PERFPLUG_FRAMELESS,
                                   index);
                return next;
            }
        }
        // A function may link in a second record of its own, with no return address in it.
        if (state == FrameState::overwritten && next + 1 < subchain_.size() &&
            !subchain_[next].may_be_return_address &&
            is_only_caller(subchain_, subchain_[next + 1], frame)) {
            subchain_.drop_stale(next);
            return next + 1;
        }
        if (has_switched) return subchain_.break_after(index, PERFPLUG_STACK_SWITCH);
        if (frame.backing == FrameFacts::Backing::jit)
            return subchain_.break_after(index, PERFPLUG_JIT_CODE);
        // A frameless function has the frame pointer as its caller left it.
        return subchain_.break_after(index, PERFPLUG_NO_FRAME_POINTER,
                                     state != FrameState::frameless);
    }

    // No walk by frame pointer finds a frameless function's caller, so this chain is from a trace
    // or from SFrame. Then recursion is no sign of a gap either.
    void keep_if_exact() {
        uint32_t root = 0;
        for (; !subchain_[root].is_root; ++root)
            if (root + 1 == subchain_.size() ||
                subchain_.enters(subchain_[root + 1], subchain_[root]) == Certainty::no ||
                is_trampoline(subchain_[root + 1], &subchain_[root]))
                return;
        while (root + 1 < subchain_.size() && subchain_[root + 1].is_root) ++root;
        subchain_.edits.clear();
        subchain_.verdict = {};
        subchain_.end_after(root);
    }

    Subchain& subchain_;
    FrameRecords records_;
    JitLinks jit_links_{subchain_.frames};
    bool shows_frameless_callers_ = false;
};

} // namespace

FrameState frame_state(bool is_saved, uint8_t holds) {
    if (holds == callers_frame) return FrameState::frameless;
    if (holds == own_frame) return FrameState::framed;
    // Paths are followed past calls that never return, so CFI decides where they disagree.
    if (!is_saved)
        return holds == 0 || (holds & callers_frame) ? FrameState::frameless : FrameState::unknown;
    if (holds & own_frame)
        return holds & something_else ? FrameState::doubtful : FrameState::framed;
    return holds == something_else ? FrameState::overwritten : FrameState::doubtful;
}

void repair_frame_records(Subchain& subchain, FrameRecords records) {
    Walk(subchain, records).run();
}

void repair_leaf_record(Subchain& subchain) {
    if (subchain.size() < 2 || subchain[0].rule.state != FrameState::frameless ||
        !subchain[1].may_be_return_address || is_only_caller(subchain, subchain[1], subchain[0]))
        return;
    subchain.fill(1, subchain.skipped_between(subchain[1], subchain[0]), PERFPLUG_FRAMELESS, 0);
}

std::string_view describe_frame_records(FrameRule rule) {
    switch (rule.state) {
    case FrameState::framed: return "keep all";
    case FrameState::frameless: return "infer the caller, or mark [missing]";
    case FrameState::doubtful:
    case FrameState::overwritten: return "mark the break, and keep what verifies of the rest";
    case FrameState::outermost: return "end the stack here";
    case FrameState::signal_return: return "mark the interrupted function [missing]";
    default: return "leave as it is, and count as not checkable";
    }
}

} // namespace perfplug
