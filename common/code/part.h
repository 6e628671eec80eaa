// SPDX-License-Identifier: MIT
// One context of a chain, as an architecture's rule sees and mends it.
#pragma once

#include <perfplug/plugin.h>

#include "common/code/call-paths.h"

namespace perfplug {

// What is known of one address in a chain. It is worked out once for each distinct frame.
struct Entry {
    enum class Ground : uint8_t { unmapped, no_binary, jit, binary };

    // In a binary.
    static Entry at(Code& code, uint64_t address, bool is_return_address);

    FrameRule rule;
    Ground ground = Ground::unmapped;
    bool is_zero = false;
    bool may_be_return_address = false; // false only if it provably is none
    bool is_in_vdso = false;
    bool is_start_up = false; // in code that starts the program or a thread
    Site site;
    Routine routine;
};

class Part {
public:
    // Edits name entries by their index in the part as it was recorded, and come in that order.
    struct Edit {
        enum class Kind : uint8_t {
            drop,          // this entry
            drop_rest,     // from this entry on
            add_link,      // this and the rest: before this entry
            add_inferred,  //
            add_missing,   //
            add_truncated, //
        };
        Kind kind;
        uint32_t index;
        perfplug_reason reason = PERFPLUG_NO_REASON;
        const InferredFrame* inferred = nullptr;
    };
    struct Verdict {
        perfplug_verdict verdict = PERFPLUG_WHOLE;
        perfplug_reason reason = PERFPLUG_NO_REASON;
        uint32_t culprit = 0;
    };

    // Leaf first.
    std::vector<const Entry*> entries;
    const Entry* link = nullptr; // the link register, if it was recorded beside the chain
    bool is_last = true;         // no other context follows
    bool is_at_depth_limit = false;
    bool may_skid = false;
    CallPaths* paths = nullptr;

    std::vector<Edit> edits;
    Verdict verdict;

    uint32_t size() const { return entries.size(); }
    const Entry& operator[](uint32_t index) const { return *entries[index]; }

    // Whether the call before `caller` can have entered `callee`'s function.
    Certainty enters(const Entry& caller, const Entry& callee) const;
    // Null if the code of either is unknown.
    const Gap* gap(const Entry& caller, const Entry& callee) const;

    void drop_stale(uint32_t index);
    void drop_quietly(uint32_t index) { edits.push_back({Edit::Kind::drop, index}); }
    void end_after(uint32_t last) { edits.push_back({Edit::Kind::drop_rest, last + 1}); }
    void add_link();
    // Before `index`: the frames that a gap has, after a marker if they may not be all.
    void fill(uint32_t index, const Gap* gap, perfplug_reason reason, uint32_t culprit);
    void truncate_after(uint32_t last, perfplug_reason reason);
    // The chain just ends there, short of the program's start.
    void ends_early(uint32_t last);
    // Nothing is known of an entry's code.
    void cannot_check(uint32_t index);

private:
    void judge(perfplug_verdict gravity, perfplug_reason reason, uint32_t culprit);
};

} // namespace perfplug
