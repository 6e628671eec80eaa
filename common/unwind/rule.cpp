// SPDX-License-Identifier: MIT
#include "common/unwind/rule.h"

#include "common/unwind/expression.h"

namespace perfplug {
namespace {

constexpr unsigned integer_registers = 32;

} // namespace

Rule::Rule(const Registers& registers)
    : registers_(&registers),
      stack_pointer_(registers.sampled(registers.stack_pointer)),
      frame_pointer_(registers.sampled(registers.frame_pointer)),
      cfa_base_(stack_pointer_) {}

Rule::Rule(const Arch& arch, const CfiRow& row, bool has_fixed_frame) : Rule(arch.abi.registers) {
    has_fixed_frame_ = has_fixed_frame;
    const Registers& registers = arch.abi.registers;
    section_ = &row.section();
    cfa_ = row.cfa();
    cfa_base_ = registers.sampled(cfa_.base);
    // powerpc's r31 may be saved below the stack pointer, where no sample reaches.
    cfa_is_back_chain_ = arch.abi.frame_layout.is_back_chain && arch.abi.frame_layout.is_required &&
                         cfa_base_ != stack_pointer_ && cfa_.offset > 0;
    return_address_ = compile(row.return_address_register(), row.return_address());
    const auto add = [&](unsigned number) {
        const Move move = compile(number, row.rule(number));
        const bool restates_cfa = move.target == stack_pointer_ && move.kind == Kind::is_offset &&
                                  move.operand == -int64_t(registers.cfa_bias);
        if (move.target >= 0 && move.kind != Kind::same && move.kind != Kind::undefined &&
            !restates_cfa)
            moves_.push_back(move);
    };
    for (unsigned number = 0; number < integer_registers; ++number)
        if (number != row.return_address_register()) add(number);
    // After a signal the link register has a value of its own.
    if (registers.return_address >= integer_registers && row.is_signal_frame())
        add(registers.return_address);
    const auto is_pushed = [&](const Move& move) {
        return move.kind == Kind::at_offset && move.target != stack_pointer_ &&
               move.target != return_address_.target;
    };
    only_pushes_ = !cfa_.is_expression() && !cfa_is_back_chain_ &&
                   return_address_.kind == Kind::at_offset &&
                   std::ranges::all_of(moves_, is_pushed);
}

Rule::Rule(const Arch& arch, const FrameShape& shape, bool is_stack_pointer_exact)
    : Rule(arch.abi.registers) {
    const Registers& registers = arch.abi.registers;
    const int64_t pushed = arch.abi.cfa_on_entry();
    const bool by_record =
        shape.frame_pointer &&
        (!shape.stack_pointer || (shape.state == FrameState::framed && !is_stack_pointer_exact));
    cfa_base_ = by_record ? frame_pointer_ : stack_pointer_;
    cfa_ = {by_record ? registers.frame_pointer : registers.stack_pointer,
            int32_t(pushed - (by_record ? shape.frame_pointer : shape.stack_pointer).value_or(0))};
    if (shape.anchor) {
        is_anchored_ = true;
        cfa_base_ = registers.sampled(shape.anchor->reg);
        base_stored_at_ = shape.anchor->stored_at;
        cfa_.offset = int32_t(pushed - shape.anchor->offset);
    }

    const auto move_to = [&](unsigned number, FrameShape::Location from) {
        switch (from.kind) {
        case FrameShape::Location::Kind::in_register:
            return compile(number, {Kind::in_register, from.at});
        case FrameShape::Location::Kind::on_stack:
            return compile(number, {Kind::at_offset, int32_t(from.at - pushed)});
        default: return compile(number, {});
        }
    };
    return_address_ = move_to(registers.return_address, shape.return_address);
    moves_.push_back(move_to(registers.frame_pointer, shape.callers_frame_pointer));
    for (size_t i = 0; i < registers.preserved.size(); ++i) {
        using Where = FrameShape::Location::Kind;
        if (const int16_t at = shape.preserved[i]; at != FrameShape::kept)
            moves_.push_back(move_to(registers.preserved[i],
                                     {at == FrameShape::lost ? Where::lost : Where::on_stack, at}));
    }
}

Rule Rule::at_entry(const Arch& arch) {
    const Registers& registers = arch.abi.registers;
    Rule rule(registers);
    rule.cfa_ = {registers.stack_pointer, int32_t(arch.abi.cfa_on_entry())};
    rule.return_address_ = rule.compile(
        registers.return_address,
        {registers.has_link_register ? Kind::same : Kind::at_offset, -rule.cfa_.offset});
    return rule;
}

void Rule::lose_frame_pointer() {
    moves_.push_back(compile(registers_->frame_pointer, {}));
    only_pushes_ = false;
}

Rule::Move Rule::compile(unsigned number, RegisterRule rule) const {
    if (rule.kind == Kind::in_register) rule.operand = registers_->sampled(rule.operand);
    return {rule, registers_->sampled(number)};
}

// A leaf has put the CFA's base where no sample has it. The base was a copy of the stack pointer,
// so that or the back chain gives a CFA, which holds if the caller's stack pointer is saved there.
Word Rule::frame_address_without_base(Machine& machine) const {
    const auto saved = std::ranges::find(moves_, stack_pointer_, &Move::target);
    const Word top = machine.get(stack_pointer_);
    if (!top || saved == moves_.end() || saved->kind != Kind::at_offset) return std::nullopt;
    const uint64_t lowest = *top + cfa_.offset, bias = registers_->cfa_bias;
    const uint64_t cfa = has_fixed_frame_ ? lowest : machine.read(*top).value_or(0) + bias;
    return cfa >= lowest && machine.read(cfa + saved->operand) == cfa - bias ? Word(cfa) : Word();
}

Word Rule::frame_address(Machine& machine) const {
    if (cfa_.is_expression()) return evaluate(*section_, cfa_.offset, *registers_, machine, {});
    if (const Word top = machine.get(stack_pointer_); top && cfa_is_back_chain_)
        return machine.read(*top);
    Word base = machine.get(cfa_base_);
    if (base && base_stored_at_) base = machine.read(*base + *base_stored_at_);
    if (base) return *base + cfa_.offset;
    if (is_anchored_) return std::nullopt;
    if (frame_pointer_ == stack_pointer_) return frame_address_without_base(machine);

    // A walk by frame pointer has lost the stack pointer, but knows where this frame's record is.
    const auto saved = std::ranges::find(moves_, frame_pointer_, &Move::target);
    const Word record = machine.get(frame_pointer_);
    if (!record || saved == moves_.end() || saved->kind != Kind::at_offset) return std::nullopt;
    return *record - saved->operand;
}

Word Rule::value_of(const Move& move, uint64_t cfa, Machine& machine) const {
    Word value;
    switch (move.kind) {
    case Kind::undefined: return std::nullopt;
    case Kind::same: return machine.get(move.target);
    case Kind::in_register: return machine.get(int(move.operand));
    case Kind::at_offset:
    case Kind::is_offset: value = cfa + move.operand; break;
    case Kind::at_expression:
    case Kind::is_expression:
        value = evaluate(*section_, move.operand, *registers_, machine, cfa);
        break;
    }
    if (!value || !move.is_saved()) return value;
    // An epilogue has popped it, and compilers don't say so.
    if (machine.is_below_stack(*value) && &move != &return_address_)
        return machine.get(move.target);
    return machine.read(*value);
}

Word Rule::restore_any(Machine& machine) const {
    const Word cfa = frame_address(machine);
    if (!cfa) return std::nullopt;
    const Word return_address = value_of(return_address_, *cfa, machine);

    // Every rule speaks of the callee's registers, so none is changed until all are worked out.
    uint64_t values[integer_registers + 1];
    uint64_t known = 0;
    for (size_t i = 0; i < moves_.size(); ++i) {
        const Word value = value_of(moves_[i], *cfa, machine);
        values[i] = value.value_or(0);
        known |= uint64_t{value.has_value()} << i;
    }
    machine.set(stack_pointer_, *cfa - registers_->cfa_bias);
    machine.set(return_address_.target, std::nullopt); // a call has used it up
    for (size_t i = 0; i < moves_.size(); ++i)
        if (known >> i & 1)
            machine.set(moves_[i].target, values[i]);
        else if (moves_[i].target != stack_pointer_) // the CFA tells that one too
            machine.set(moves_[i].target, std::nullopt);
    return return_address;
}

} // namespace perfplug
