// SPDX-License-Identifier: MIT
// One context of a chain, as an architecture's rule sees and mends it.
#pragma once

#include <absl/container/inlined_vector.h>
#include <perfplug/plugin.h>

#include "common/repair/call-paths.h"

namespace perfplug {

// What is known of one address in a chain. It is worked out once for each distinct frame.
struct FrameFacts {
    enum class Backing : uint8_t { unmapped, no_binary, jit, binary, return_probe };

    // In a binary.
    static FrameFacts at(const BinaryIndex& code, uint64_t address, bool is_return_address);
    // It has no caller.
    void make_outermost();
    // Why it may have no rule.
    perfplug_reason why_unknown() const;
    // Whether a return address of 0 above it marks the bottom of its stack, rather than a break.
    bool never_returns() const { return holder && !holder.code->returns(*holder.function); }

    FrameRule rule;
    Backing backing = Backing::unmapped;
    bool is_zero = false;
    bool may_be_return_address = false; // false only if it provably is none
    bool is_in_vdso = false;
    bool is_root = false;        // in code that starts the program, a thread or a coroutine
    bool may_start_task = false; // just after a clone(), where only its result tells
    FunctionRole role = FunctionRole::ordinary;
    bool may_be_in_prologue = false; // of generated code, whose bytes we lack
    bool needs_flag = false;         // generated code that keeps frames only on request
    bool is_named = false;           // generated code that a map or a file names
    const Runtime* jit_runtime = nullptr;
    const BinaryIndex* frame_sharer =
        nullptr; // of generated code that runs in its interpreter's frame
    std::shared_ptr<const FrameShape> shape; // where it is a better guide than CFI
    Site site;                               // without a binary, the address as recorded
    FunctionRef holder;                      // the function that the address is in
};

// Whether a signal handler returns there: nothing else returns into the vDSO from outside.
inline bool is_trampoline(const FrameFacts& frame, const FrameFacts* callee) {
    return frame.rule.state == FrameState::signal_return ||
           (frame.is_in_vdso && callee && !callee->is_in_vdso);
}

using KernelVersion = std::pair<unsigned, unsigned>;

class Subchain {
public:
    // Edits name frames by their index in the part as it was recorded, and come in that order.
    struct Edit {
        enum class Kind : uint8_t {
            drop,          // this frame
            drop_rest,     // from this frame on
            add_link,      // this and the rest: before this frame
            add_inferred,  //
            add_missing,   //
            add_truncated, //
        };
        Kind kind;
        uint32_t index;
        perfplug_reason reason = PERFPLUG_NO_REASON;
        const InferredFrame* inferred = nullptr;
    };
    static constexpr uint32_t lost_caller = UINT32_MAX; // a culprit that the chain doesn't hold
    struct Verdict {
        perfplug_verdict verdict = PERFPLUG_WHOLE;
        perfplug_reason reason = PERFPLUG_NO_REASON;
        uint32_t culprit = 0;
    };

    // Leaf first.
    std::span<const FrameFacts* const> frames;
    bool has_zeros = true;
    const FrameFacts* link = nullptr; // the link register, if it was recorded beside the chain
    bool is_last = true;              // no other context follows
    bool is_at_depth_limit = false;
    bool may_skid = false;
    // If a walk by CFI has dealt with the leaf, and got as far as the first frame: the one before.
    const FrameFacts* walked_callee = nullptr;
    bool is_probe_hit = false;                   // the sample is of a uprobe at the leaf
    std::optional<KernelVersion> kernel_version; // with `is_probe_hit`
    const CallPaths* paths = nullptr;
    // For a quick try: a new question then gets a makeshift answer, and the result is of no use.
    bool may_search = true;
    mutable bool needs_search = false;

    absl::InlinedVector<Edit, 3> edits;
    Verdict verdict;

    uint32_t size() const { return frames.size(); }
    const FrameFacts& operator[](uint32_t index) const { return *frames[index]; }

    // Whether the call before `caller` can have entered `callee`'s function.
    Certainty enters(const FrameFacts& caller, const FrameFacts& callee) const;
    // Whether the link register still holds where `leaf` returns to.
    bool is_return_address_of(const FrameFacts& link_register, const FrameFacts& leaf) const;
    // Whether frame 1, a link register, is the leaf's return address, and frame 2 its function's.
    bool link_fits() const;
    // Null if the code of either is unknown.
    const SkippedCallers* skipped_between(const FrameFacts& caller, const FrameFacts& callee) const;

    // The first frame after `index` from which the chain leads to a root by links that no code
    // refutes, or 0.
    uint32_t sound_tail(uint32_t index) const;

    void drop_stale(uint32_t index);
    void drop_quietly(uint32_t index) { edits.push_back({Edit::Kind::drop, index}); }
    void end_after(uint32_t last) { edits.push_back({Edit::Kind::drop_rest, last + 1}); }
    void add_link();
    // Before `index`: the frames that a gap has, after a marker if they may not be all.
    void fill(uint32_t index, const SkippedCallers* skipped, perfplug_reason reason,
              uint32_t culprit);
    void truncate_after(uint32_t last, perfplug_reason reason, bool is_its_fault = true);
    // The walk broke there. Keeps a sound tail after a marker and gives its index, or else
    // truncates and gives size().
    uint32_t break_after(uint32_t last, perfplug_reason reason, bool is_its_fault = true);
    // The chain just ends there, short of the program's start.
    void ends_early(uint32_t last);
    // Nothing is known of a frame's code.
    void cannot_check(uint32_t index);

    // The result, leaf first: keep(first, end) for frames that stay, add(edit) for each new one.
    template <class Keep, class Add>
    void write(Keep keep, Add add) const {
        uint32_t next = 0;
        // Zero frames held a place for the rules, and go only now.
        const auto keep_until = [&](uint32_t end) {
            for (end = std::min(end, size()); next < end;) {
                uint32_t zero = has_zeros ? std::max(next, 1U) : end;
                while (zero < end && !frames[zero]->is_zero) ++zero;
                keep(next, zero);
                next = std::min(zero + 1, end);
            }
        };
        for (const Edit& edit : edits) {
            keep_until(edit.index);
            if (edit.kind == Edit::Kind::drop_rest) return;
            if (edit.kind == Edit::Kind::drop)
                next = std::max(next, edit.index + 1);
            else
                add(edit);
        }
        keep_until(size());
    }

private:
    bool is_link_refuted(uint32_t index) const;
    void judge(perfplug_verdict gravity, perfplug_reason reason, uint32_t culprit);
};

} // namespace perfplug
