// SPDX-License-Identifier: MIT
// What the kernel's side tables say about its code: how it is patched, where faults lead, and
// what its authors have told objtool.
#pragma once

#include <bitset>

#include "common/base/hash-map.h"
#include "common/check/functions.h"

namespace perfplug::x86::validator {

// Code that can stand in for an instruction and those after it, up to `resume`.
struct Replacement {
    uint64_t start = 0, end = 0, resume = 0;
};

struct UnwindHint {
    enum class Kind : uint8_t { none, depth, frame, save, restore, not_a_call_frame };

    Kind kind = Kind::none;
    int32_t depth = 0; // from %rsp to above the return address
};

// All that the tables say about one address.
struct KernelSite {
    std::vector<Replacement> replacements;
    uint64_t fixup = 0;       // where a fault here leads
    uint64_t jump_target = 0; // of a static key, whether it is a jump or a nop now
    UnwindHint hint;
    bool is_warning = false;   // a ud2 that execution goes on from
    bool follows_live = false; // the instruction before goes on, though it is a ud2
    bool follows_dead = false; // the instruction before doesn't
};

class KernelTables {
public:
    // Also exempts the functions that are marked as non-standard.
    KernelTables(const check::Image& image, check::CheckedFunctions& functions);

    const KernelSite* at(uint64_t address) const {
        if (!may_have_site_[address % may_have_site_.size()]) return nullptr;
        const auto found = sites_.find(address);
        return found == sites_.end() ? nullptr : &found->second;
    }

private:
    void read_alternatives();
    void read_bugs();
    void read_annotations();
    void read_unwind_hints();
    void exempt_non_standard(check::CheckedFunctions& functions) const;

    const check::Image& image_;
    HashMap<uint64_t, KernelSite> sites_;
    std::bitset<1 << 18> may_have_site_; // by an address's low bits; it saves most look-ups
};

} // namespace perfplug::x86::validator
