// SPDX-License-Identifier: MIT
// One pass over all the code in address order, for what the walk of a function can't see for
// itself.
#pragma once

#include "arch/x86/util/check/path-state.h"
#include "arch/x86/util/form-decoder.h"
#include "common/check/address-set.h"
#include "common/check/callees.h"
#include "common/check/functions.h"
#include "common/check/landing-pads.h"

namespace perfplug::x86::validator {

constexpr uint64_t function_alignment = 16; // as compilers have it when they optimise for speed

class Survey {
public:
    // Adds the functions that only references reveal, marks the nameless parts of functions, and
    // tells `callees` which functions never return.
    Survey(const check::Image& image, check::CheckedFunctions& functions, check::Callees& callees,
           const check::LandingPads& pads, const check::CheckOptions& options);

    bool is_instruction(uint64_t address) const { return instructions_.contains(address); }
    bool is_label(uint64_t address) const { return labels_.contains(address); }
    bool is_called(uint64_t address) const { return called_.contains(address); }
    // Whether a jump or a branch from another function leads there.
    bool is_entrance(uint64_t address) const { return pointer_targets_.contains(address); }
    // Whether all the function's jumps and branches are direct, and stay inside it.
    bool is_self_contained(const check::CheckedFunction& function) const {
        return self_contained_.contains(function.start);
    }
    bool overwrites_rbp(const check::CheckedFunction& function) const {
        return overwriting_rbp_.contains(function.start);
    }
    // Whether a part's CFI finds the frame by another register than %rsp from the start.
    bool starts_in_frame(const check::CheckedFunction& part) const {
        return starting_in_frame_.contains(part.start);
    }
    // The next address above this one that code refers to: where a table must end.
    uint64_t next_reference(uint64_t address) const;
    // The labels inside a function whose address is held by code or data.
    std::vector<uint64_t> labels_taken_in(const check::CheckedFunction& function) const;

    // The address that an instruction computes or indexes, or 0.
    uint64_t reference_of(const DecodedInstruction& instruction) const;

private:
    struct Notes;

    void sweep(const Function& extent, Notes& notes);
    void find_thunks();
    void infer_never_returning(std::span<const Notes> notes);
    void guess_functions(std::span<const Text> gaps);
    bool starts_with_prologue(uint64_t address) const;
    bool is_entered_like_part(const check::CheckedFunction& function) const;
    void find_parts();

    const check::Image& image_;
    check::CheckedFunctions& functions_;
    check::Callees& callees_;
    bool is_position_independent_;
    check::AddressSet instructions_, labels_, called_, pointer_targets_, branch_entrances_;
    check::AddressSet self_contained_, overwriting_rbp_,
        starting_in_frame_; // functions, by their start
    std::vector<uint64_t> references_;
};

} // namespace perfplug::x86::validator
