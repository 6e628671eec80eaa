// SPDX-License-Identifier: MIT
#include "common/code/traced-frame.h"

namespace perfplug {

TracedFrame::TracedFrame(const Arch& arch) : arch_(&arch) {
    const Registers& numbers = arch.registers;
    registers_[numbers.stack_pointer] = {Value::Kind::stack};
    registers_[numbers.frame_pointer] = {Value::Kind::callers_frame_pointer};
    if (numbers.has_link_register)
        registers_[numbers.return_address] = {Value::Kind::return_address};
    else
        slots_.push_back({0, {Value::Kind::return_address}});
}

std::optional<int32_t> TracedFrame::offset_in(unsigned reg, int32_t plus) const {
    int32_t sum = 0;
    if (registers_[reg].kind != Value::Kind::stack ||
        __builtin_add_overflow(registers_[reg].offset, plus, &sum))
        return std::nullopt;
    return sum;
}

TracedFrame::Value TracedFrame::stored_at(std::optional<int32_t> offset) const {
    for (const Slot& slot : slots_)
        if (slot.offset == offset) return slot.value;
    return {};
}

void TracedFrame::apply(const StackEffect& effect) {
    using Kind = StackEffect::Kind;
    const std::optional<int32_t> address = offset_in(effect.base, effect.offset);
    Value& value = registers_[effect.reg];
    switch (effect.kind) {
    case Kind::copy:
        value = address         ? Value{Value::Kind::stack, *address}
                : effect.offset ? Value()
                                : registers_[effect.base];
        break;
    case Kind::load: value = stored_at(address); break;
    case Kind::clear: value = {Value::Kind::zero}; break;
    case Kind::clobber: value = {}; break;
    case Kind::store:
        if (!address) break;
        slots_.erase(std::remove_if(slots_.begin(), slots_.end(),
                                    [&](const Slot& slot) { return slot.offset == *address; }),
                     slots_.end());
        // Of addresses on the stack, only a saved frame pointer is ever needed again.
        if (value.kind > Value::Kind::stack ||
            (value.kind == Value::Kind::stack && effect.reg == arch_->registers.frame_pointer))
            if (slots_.size() < most_slots) slots_.push_back({*address, value});
        break;
    }
    registers_[StackEffect::other] = {};
}

void TracedFrame::call() {
    for (unsigned reg = 0; reg < registers_.size(); ++reg)
        if (reg != arch_->registers.stack_pointer && reg != arch_->registers.frame_pointer)
            registers_[reg] = {};
}

bool TracedFrame::meet(const TracedFrame& other) {
    bool has_changed = false;
    for (size_t reg = 0; reg < registers_.size(); ++reg) {
        if (registers_[reg] == other.registers_[reg] || registers_[reg] == Value()) continue;
        registers_[reg] = {};
        has_changed = true;
    }
    const auto lost = std::remove_if(slots_.begin(), slots_.end(), [&](const Slot& slot) {
        return other.stored_at(slot.offset) != slot.value;
    });
    has_changed = has_changed || lost != slots_.end();
    slots_.erase(lost, slots_.end());
    return has_changed;
}

bool TracedFrame::can_return() const {
    return depth().value_or(0) == 0 || (!arch_->registers.has_link_register &&
                                        stored_at(depth()).kind == Value::Kind::return_address);
}

bool TracedFrame::leaves_foreign_frame(const StackEffect& effect) const {
    return effect.kind == StackEffect::Kind::copy && effect.reg == arch_->registers.stack_pointer &&
           registers_[effect.base].kind == Value::Kind::callers_frame_pointer;
}

// Its own register comes first, since an epilogue leaves a stale copy below the stack.
FrameShape::Location TracedFrame::find(Value::Kind kind, unsigned home) const {
    using Where = FrameShape::Location::Kind;
    if (registers_[home].kind == kind) return {Where::in_register, int32_t(home)};
    for (const Slot& slot : slots_)
        if (slot.value.kind == kind) return {Where::on_stack, slot.offset};
    for (int32_t reg = 0; reg < StackEffect::other; ++reg)
        if (registers_[reg].kind == kind) return {Where::in_register, reg};
    return {};
}

FrameState TracedFrame::state(const FrameShape& shape) const {
    const unsigned frame_pointer = arch_->registers.frame_pointer;
    const auto record_holds = [&](int words, Value::Kind kind) {
        return stored_at(offset_in(frame_pointer, words * int(arch_->word_size))).kind == kind;
    };
    const FrameLayout& layout = arch_->frame_layout;
    if (record_holds(layout.saved_frame_pointer, Value::Kind::callers_frame_pointer) &&
        record_holds(layout.saved_return_address, Value::Kind::return_address))
        return FrameState::framed;
    const Value::Kind held = registers_[frame_pointer].kind;
    if (held == Value::Kind::callers_frame_pointer) return FrameState::frameless;
    const bool is_given_up = shape.callers_frame_pointer == FrameShape::Location();
    return held == Value::Kind::zero && is_given_up ? FrameState::outermost
                                                    : FrameState::overwritten;
}

FrameShape TracedFrame::shape() const {
    const Registers& numbers = arch_->registers;
    FrameShape shape{
        .stack_pointer = depth(),
        .frame_pointer = offset_in(numbers.frame_pointer),
        .return_address = find(Value::Kind::return_address, numbers.return_address),
        .callers_frame_pointer = find(Value::Kind::callers_frame_pointer, numbers.frame_pointer)};
    shape.state = state(shape);
    return shape;
}

} // namespace perfplug
