// SPDX-License-Identifier: MIT
// A CFI row or a frame shape, compiled once for the registers of a sample.
#pragma once

#include "common/elf/cfi.h"
#include "common/machine/arch.h"
#include "common/unwind/machine.h"

namespace perfplug {

class Rule {
public:
    // A fixed frame is one that doesn't grow after the prologue.
    Rule(const Arch& arch, const CfiRow& row, bool has_fixed_frame = false);
    // A shape that leads to its caller. A callee may pop its arguments, so a frame's record counts
    // for more than the stack pointer, unless that is known to be exact.
    Rule(const Arch& arch, const FrameShape& shape, bool is_stack_pointer_exact);
    // A linker's stub, which has touched neither the stack nor the return address.
    static Rule at_entry(const Arch& arch);

    // For CFI that wrongly says that the caller's is still in its register.
    void lose_frame_pointer();

    bool is_outermost() const { return return_address_.kind == Kind::undefined; }
    bool saves_return_address() const { return return_address_.is_saved(); }
    bool has_computed_cfa() const { return cfa_.is_expression(); }
    // How far above the stack pointer the return address is saved, if that is all there is to it.
    std::optional<int64_t> return_address_height() const {
        if (!only_pushes_ || cfa_base_ != stack_pointer_) return std::nullopt;
        return int64_t{cfa_.offset} + return_address_.operand;
    }

    // Turns the machine's registers into the caller's, and gives the address to go on at.
    Word apply(Machine& machine) const;

private:
    using Kind = RegisterRule::Kind;

    // Its registers are a sample's, not DWARF's.
    struct Move : RegisterRule {
        int target = -1;
    };

    explicit Rule(const Registers& registers);
    Move compile(unsigned number, RegisterRule rule) const;
    Word frame_address(Machine& machine) const;
    Word frame_address_without_base(Machine& machine) const;
    Word restore_pushed(Machine& machine, uint64_t cfa) const;
    Word value_of(const Move& move, uint64_t cfa, Machine& machine) const;

    const Registers* registers_;
    int stack_pointer_, frame_pointer_, cfa_base_;
    const CfiBytes* section_ = nullptr; // of its expressions
    CfaRule cfa_;
    bool cfa_is_back_chain_ = false, has_fixed_frame_ = false, is_anchored_ = false;
    std::optional<int32_t> base_stored_at_; // from `cfa_base_`
    bool only_pushes_ = false;              // as in nearly every frame
    Move return_address_;
    std::vector<Move> moves_;
};

} // namespace perfplug
