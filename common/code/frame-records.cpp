// SPDX-License-Identifier: MIT
#include "common/code/frame-records.h"

namespace perfplug {
namespace {

class Walk {
public:
    Walk(Part& part, FrameRecords records) : part_(part), records_(records) {}

    void run() {
        uint32_t index = records_.first;
        if (part_.link && part_.is_return_address_of(*part_.link, part_[0])) {
            part_.add_link();
            // The pair that the kernel found next is the leaf's caller's, or an ancestor's of that.
            const bool is_usable = part_[0].rule.state == FrameState::frameless;
            index =
                is_usable ? step(*part_.link, 0) : cross_gap(*part_.link, 0, FrameState::doubtful);
        }
        while (index < part_.size()) {
            const Entry& entry = part_[index];
            const bool is_plain = entry.rule.state == FrameState::framed && !entry.is_in_vdso &&
                                  index + 1 < part_.size();
            index = is_plain ? index + 1 : step(entry, index);
        }
    }

private:
    static constexpr uint32_t done = UINT32_MAX;

    // Deals with what follows `entry`, which stands at or just after `index`. Gives the next index.
    uint32_t step(const Entry& entry, uint32_t index) {
        const FrameState state = entry.rule.state;
        const bool is_last = index + 1 == part_.size() || part_[index + 1].is_zero;
        const uint32_t callee = &entry == part_.link ? 0 : index - 1;
        if (is_trampoline(entry, callee < part_.size() ? &part_[callee] : nullptr))
            return cross_signal(index);
        if (entry.is_start_up && (state != FrameState::framed || is_last)) {
            part_.end_after(index);
            return done;
        }
        if (state == FrameState::unknown) return pass_unknown(entry, index);
        if (state != FrameState::framed) return cross_gap(entry, index, state);
        if (index + 1 < part_.size()) return index + 1;
        part_.ends_early(index);
        return done;
    }

    uint32_t pass_unknown(const Entry& entry, uint32_t index) {
        // A return address of 0 is how coroutines and some threads mark their bottom.
        if (!entry.is_zero) part_.cannot_check(index);
        if (index + 1 < part_.size() && part_[index + 1].may_be_return_address) return index + 1;
        if (part_.is_at_depth_limit) part_.ends_early(part_.size() - 1);
        return done;
    }

    // The interrupted function is only in the signal's context, which the kernel doesn't read.
    uint32_t cross_signal(uint32_t index) {
        const uint32_t next = index + 1 + records_.stale_after_signal;
        if (next >= part_.size() || !part_[next].may_be_return_address) {
            part_.truncate_after(index, PERFPLUG_SIGNAL);
            return done;
        }
        for (uint32_t stale = index + 1; stale < next; ++stale) part_.drop_quietly(stale);
        part_.fill(next, nullptr, PERFPLUG_SIGNAL, index);
        return next;
    }

    // Whether the entry after a return address fits it, as noise would hardly do.
    bool is_confirmed(uint32_t index) const {
        const Entry& entry = part_[index];
        if (entry.is_start_up || !entry.routine || entry.rule.state == FrameState::signal_return)
            return true;
        if (index + 1 == part_.size()) return false;
        if (entry.rule.state == FrameState::framed)
            return part_.enters(part_[index + 1], entry) != Certainty::no;
        const Gap* gap =
            part_[index + 1].may_be_return_address ? part_.gap(part_[index + 1], entry) : nullptr;
        return gap && gap->is_bridged;
    }

    uint32_t cross_gap(const Entry& entry, uint32_t index, FrameState state) {
        const uint32_t next = index + 1;
        if (next == part_.size() && part_.is_at_depth_limit) {
            part_.ends_early(index);
            return done;
        }
        if (next < part_.size() && part_[next].may_be_return_address) {
            const Gap* gap = part_.gap(part_[next], entry);
            const bool is_proved =
                gap && !gap->frames.empty() && (gap->is_traced || state == FrameState::frameless);
            const bool is_likely = state == FrameState::frameless ||
                                   (state == FrameState::doubtful && gap && gap->is_traced);
            if (is_proved || (is_likely && is_confirmed(next))) {
                // The call that might name the caller is in a file that we lack.
                if (part_[next].ground == Entry::Ground::no_binary)
                    part_.fill(next, gap, PERFPLUG_NO_BINARY, next);
                else
                    part_.fill(next, gap, PERFPLUG_FRAMELESS, index);
                return next;
            }
        }
        // A frameless function has the frame pointer as its caller left it.
        part_.truncate_after(index, PERFPLUG_NO_FRAME_POINTER, state != FrameState::frameless);
        return done;
    }

    Part& part_;
    FrameRecords records_;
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

void repair_frame_records(Part& part, FrameRecords records) {
    Walk(part, records).run();
}

void repair_leaf_record(Part& part) {
    if (part.size() < 2 || part[0].rule.state != FrameState::frameless ||
        !part[1].may_be_return_address)
        return;
    part.fill(1, part.gap(part[1], part[0]), PERFPLUG_FRAMELESS, 0);
}

std::string_view describe_frame_records(FrameRule rule) {
    switch (rule.state) {
    case FrameState::framed: return "keep all";
    case FrameState::frameless: return "infer the caller, or mark [missing]";
    case FrameState::doubtful:
    case FrameState::overwritten: return "keep the rest only if it verifies, else mark [truncated]";
    case FrameState::outermost: return "end the stack here";
    case FrameState::signal_return: return "mark the interrupted function [missing]";
    default: return "leave as it is, and count as not checkable";
    }
}

} // namespace perfplug
