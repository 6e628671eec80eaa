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
    PointerTargets(ProcessCode& process, FunctionRef leaf) : process_(process), leaf_(leaf) {}

    struct PointerTarget {
        FunctionRef routine;
        std::vector<BinaryIndex*> taken_in;
    };
    struct Set {
        std::vector<PointerTarget> taken;
        bool is_exported = false;   // some file that we lack could call into it by name
        bool is_too_large = false;  // the search gave up
        bool may_lack_some = false; // that a pointer leads to, though none is seen to
    };

    // Those that can get to the leaf without making a frame.
    const Set& frameless();
    // Those that make one frame on the way. If a pointer can lead to the leaf, that takes in every
    // one that calls a pointer. The C library's pointers to its own functions may not count.
    Set framed(BinaryIndex& caller, bool c_library_counts);

private:
    bool grow(std::vector<FunctionRef>& reached, std::span<const FunctionRef> callees,
              bool (*admits_call)(FrameState));
    bool has_no_caller(FunctionRef routine);
    bool may_have_unseen_pointer(FunctionRef routine);
    Set taken_among(const std::vector<FunctionRef>& routines);

    ProcessCode& process_;
    FunctionRef leaf_;
    std::vector<FunctionRef> reached_frameless_;
    std::optional<Set> frameless_, framed_;
};

} // namespace perfplug
