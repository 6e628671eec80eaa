// SPDX-License-Identifier: MIT
#include "common/analysis/traced-frame.h"

namespace perfplug {

TracedFrame::TracedFrame(const Arch& arch) : arch_(&arch) {
    const Registers& numbers = arch.abi.registers;
    registers_[numbers.stack_pointer] = {Value::Kind::stack};
    registers_[numbers.frame_pointer] = {Value::Kind::callers_frame_pointer};
    for (const uint8_t reg : numbers.preserved) registers_[reg] = {Value::Kind::preserved, reg};
    if (numbers.has_link_register)
        registers_[numbers.return_address] = {Value::Kind::return_address};
    else
        slots_.push_back({{Value::Kind::stack}, {Value::Kind::return_address}});
}

TracedFrame::Value TracedFrame::address_in(unsigned reg, int32_t plus) const {
    Value sum = registers_[reg];
    return sum.is_address() && !__builtin_add_overflow(sum.offset, plus, &sum.offset) ? sum
                                                                                      : Value();
}

std::optional<int32_t> TracedFrame::offset_in(unsigned reg) const {
    return registers_[reg].kind == Value::Kind::stack ? std::optional(registers_[reg].offset)
                                                      : std::nullopt;
}

TracedFrame::Value TracedFrame::stored_at(Value address) const {
    for (const Slot& slot : slots_)
        if (slot.address == address) return slot.value;
    return {};
}

template <class Predicate>
bool TracedFrame::drop_slots(Predicate is_lost) {
    const auto lost = std::remove_if(slots_.begin(), slots_.end(), is_lost);
    const bool has_changed = lost != slots_.end();
    slots_.erase(lost, slots_.end());
    return has_changed;
}

void TracedFrame::store(Value address, unsigned reg) {
    drop_slots([&](const Slot& slot) { return slot.address == address; });
    // Of addresses on the stack, only a saved frame pointer and the way back from a moved stack are
    // ever needed again.
    const Value value = registers_[reg];
    const bool is_needed =
        value.kind == Value::Kind::stack
            ? reg == arch_->abi.registers.frame_pointer || address.kind == Value::Kind::moved_stack
            : value.kind >= Value::Kind::return_address;
    if (is_needed && slots_.size() < most_slots) slots_.push_back({address, value});
}

void TracedFrame::forget_moved_stack() {
    for (Value& value : registers_)
        if (value.kind == Value::Kind::moved_stack) value = {};
    drop_slots([](const Slot& slot) { return slot.address.kind == Value::Kind::moved_stack; });
}

void TracedFrame::apply(const StackEffect& effect) {
    using Kind = StackEffect::Kind;
    const Value address = address_in(effect.base, effect.offset);
    Value& value = registers_[effect.reg];
    switch (effect.kind) {
    case Kind::copy: value = effect.offset ? address : registers_[effect.base]; break;
    case Kind::load: value = stored_at(address); break;
    case Kind::clear: value = {Value::Kind::zero}; break;
    case Kind::clobber: value = {}; break;
    case Kind::store:
        if (address.is_address()) store(address, effect.reg);
        return;
    }
    if (effect.reg == arch_->abi.registers.stack_pointer && !value.is_address()) {
        forget_moved_stack();
        value = {Value::Kind::moved_stack};
    }
    registers_[StackEffect::other] = {};
}

bool TracedFrame::survives_call(unsigned reg) const {
    const Registers& numbers = arch_->abi.registers;
    return reg == numbers.stack_pointer || reg == numbers.frame_pointer ||
           std::ranges::count(numbers.preserved, reg) > 0;
}

void TracedFrame::call() {
    for (unsigned reg = 0; reg < registers_.size(); ++reg)
        if (registers_[reg] != Value() && !survives_call(reg)) registers_[reg] = {};
}

bool TracedFrame::meet(const TracedFrame& other) {
    bool has_changed = false;
    for (size_t reg = 0; reg < registers_.size(); ++reg) {
        if (registers_[reg] == other.registers_[reg] || registers_[reg] == Value()) continue;
        registers_[reg] = {};
        has_changed = true;
    }
    const auto differs = [&](const Slot& slot) {
        return other.stored_at(slot.address) != slot.value;
    };
    return drop_slots(differs) || has_changed;
}

bool TracedFrame::can_return() const {
    const Value top = registers_[arch_->abi.registers.stack_pointer];
    return depth().value_or(0) == 0 || (!arch_->abi.registers.has_link_register &&
                                        stored_at(top).kind == Value::Kind::return_address);
}

bool TracedFrame::leaves_foreign_frame(const StackEffect& effect) const {
    return effect.kind == StackEffect::Kind::copy &&
           effect.reg == arch_->abi.registers.stack_pointer &&
           registers_[effect.base].kind == Value::Kind::callers_frame_pointer;
}

// Its own register comes first, since an epilogue leaves a stale copy below the stack.
FrameShape::Location TracedFrame::find(Value::Kind kind, unsigned home) const {
    using Where = FrameShape::Location::Kind;
    if (registers_[home].kind == kind) return {Where::in_register, int32_t(home)};
    for (const Slot& slot : slots_)
        if (slot.value.kind == kind && slot.address.kind == Value::Kind::stack)
            return {Where::on_stack, slot.address.offset};
    for (int32_t reg = 0; reg < StackEffect::other; ++reg)
        if (registers_[reg].kind == kind) return {Where::in_register, reg};
    return {};
}

FrameState TracedFrame::state(const FrameShape& shape) const {
    const unsigned frame_pointer = arch_->abi.registers.frame_pointer;
    const auto record_holds = [&](int words, Value::Kind kind) {
        return shape.frame_pointer &&
               stored_at(address_in(frame_pointer, words * int(arch_->abi.word_size))).kind == kind;
    };
    const FrameLayout& layout = arch_->abi.frame_layout;
    if (record_holds(layout.saved_frame_pointer, Value::Kind::callers_frame_pointer) &&
        record_holds(layout.saved_return_address, Value::Kind::return_address))
        return FrameState::framed;
    const Value::Kind held = registers_[frame_pointer].kind;
    if (held == Value::Kind::callers_frame_pointer) return FrameState::frameless;
    const bool is_given_up = shape.callers_frame_pointer == FrameShape::Location();
    return held == Value::Kind::zero && is_given_up ? FrameState::outermost
                                                    : FrameState::overwritten;
}

// The registers that a call keeps come first: only they are known once a callee is unwound.
std::optional<FrameShape::Anchor> TracedFrame::anchor() const {
    const Registers& numbers = arch_->abi.registers;
    for (const uint8_t reg : numbers.preserved)
        if (const std::optional<int32_t> offset = offset_in(reg))
            return FrameShape::Anchor{.reg = reg, .offset = *offset};
    for (const Slot& slot : slots_) {
        if (slot.address.kind != Value::Kind::moved_stack || slot.value.kind != Value::Kind::stack)
            continue;
        for (const unsigned reg : {numbers.stack_pointer, numbers.frame_pointer})
            if (int32_t at = 0;
                registers_[reg].kind == Value::Kind::moved_stack &&
                !__builtin_sub_overflow(slot.address.offset, registers_[reg].offset, &at))
                return FrameShape::Anchor{uint8_t(reg), at, slot.value.offset};
    }
    for (uint8_t reg = 0; reg < StackEffect::other; ++reg)
        if (const std::optional<int32_t> offset = offset_in(reg))
            return FrameShape::Anchor{.reg = reg, .offset = *offset};
    return std::nullopt;
}

// A saved copy comes first, since 32-bit x86 code has a callee overwrite %ebx with its address.
int16_t TracedFrame::where_preserved(uint8_t reg) const {
    const Value callers{Value::Kind::preserved, reg};
    for (const auto& [address, value] : slots_)
        if (value == callers && address.kind == Value::Kind::stack && address.offset < 0 &&
            address.offset > FrameShape::lost)
            return int16_t(address.offset);
    return registers_[reg] == callers ? FrameShape::kept : FrameShape::lost;
}

FrameShape TracedFrame::shape() const {
    const Registers& numbers = arch_->abi.registers;
    FrameShape shape{
        .stack_pointer = depth(),
        .frame_pointer = offset_in(numbers.frame_pointer),
        .return_address = find(Value::Kind::return_address, numbers.return_address),
        .callers_frame_pointer = find(Value::Kind::callers_frame_pointer, numbers.frame_pointer)};
    shape.state = state(shape);
    if (!shape.stack_pointer && !shape.frame_pointer) shape.anchor = anchor();
    for (size_t i = 0; i < numbers.preserved.size(); ++i)
        shape.preserved[i] = where_preserved(numbers.preserved[i]);
    return shape;
}

} // namespace perfplug
