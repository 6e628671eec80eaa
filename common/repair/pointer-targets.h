// SPDX-License-Identifier: MIT
// Where a call through a pointer can have gone, given the function that was running in the end.
#pragma once

#include "common/repair/process-code.h"

namespace perfplug {

// Whether a call can have left the frame pointer as its function found it.
constexpr bool may_be_frameless(FrameState state) {
    return state == FrameState::frameless || state == FrameState::doubtful ||
           state == FrameState::unknown;
}

constexpr bool may_be_framed(FrameState state) {
    return state == FrameState::framed;
}

// Searches backwards from a leaf for functions whose address is taken.
class PointerTargets {
public:
    PointerTargets(const ProcessCode& process, FunctionRef leaf) : process_(process), leaf_(leaf) {}

    struct Taken {
        FunctionRef function;
        LinkMap::Files in;
    };
    struct Set {
        std::vector<Taken> taken;
        bool is_exported = false;   // some file that we lack could call into it by name
        bool is_too_large = false;  // the search gave up
        bool may_lack_some = false; // that a pointer leads to, though none is seen to
    };
    // Those that can get to the leaf without making a frame.
    const Set& frameless() const { return reached_frameless().taken; }
    // Those that make one frame on the way. If a pointer can lead to the leaf, that takes in every
    // one that calls a pointer. The C library's pointers to its own functions may not count.
    const Set& framed(const BinaryIndex& caller, bool c_library_counts) const;

private:
    struct Reached {
        std::vector<FunctionRef> functions;
        Set taken;
    };
    const Reached& reached_frameless() const;
    const Set& framed_by_name() const;
    Set find_framed(const BinaryIndex& caller, bool c_library_counts) const;
    bool grow(std::vector<FunctionRef>& reached, std::span<const FunctionRef> callees,
              bool (*admits_call)(FrameState)) const;
    bool has_no_caller(FunctionRef callee) const;
    bool may_have_unseen_pointer(FunctionRef callee) const;
    Set taken_among(const std::vector<FunctionRef>& callees) const;

    const ProcessCode& process_;
    FunctionRef leaf_;
    Memo<Reached> frameless_;
    Memo<Set> framed_by_name_;
    MemoMap<std::pair<const BinaryIndex*, bool>, Set> framed_;
};

} // namespace perfplug
