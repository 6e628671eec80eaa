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

    // Turns the machine's registers into the caller's, and gives the address to go on at. Inline,
    // since returning a Word stalls the processor.
    [[gnu::always_inline]] Word apply(Machine& machine) const {
        const Word base = machine.get(cfa_base_);
        if (!only_pushes_ || !base) return restore_any(machine);
        // No rule reads a register, so each can be carried out at once.
        const uint64_t cfa = *base + cfa_.offset;
        machine.set(stack_pointer_, cfa - registers_->cfa_bias);
        machine.set(return_address_.target, std::nullopt);
        for (const Move& move : moves_)
            if (const uint64_t slot = cfa + move.operand; !machine.is_below_stack(slot))
                machine.set(move.target, machine.read(slot));
        return machine.read(cfa + return_address_.operand);
    }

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
    Word restore_any(Machine& machine) const;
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
