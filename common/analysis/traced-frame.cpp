// SPDX-License-Identifier: MIT
#include "common/analysis/traced-frame.h"

#include <utility>

namespace perfplug {
namespace {

unsigned home_of_return_address(const Registers& numbers) {
    return std::min<unsigned>(numbers.return_address, StackEffect::link);
}

} // namespace

TracedFrame::TracedFrame(const Abi& abi) : abi_(&abi) {
    const Registers& numbers = abi.registers;
    registers_[numbers.frame_pointer] = {Kind::callers_frame_pointer};
    registers_[numbers.stack_pointer] = {Kind::stack}; // which a back chain has for both
    for (const uint8_t reg : numbers.preserved) registers_[reg] = {Kind::preserved, 0, reg};
    if (numbers.has_link_register)
        registers_[home_of_return_address(numbers)] = {Kind::return_address};
    else
        store({Kind::stack}, {Kind::return_address});
}

std::optional<int32_t> TracedFrame::offset_in(unsigned reg) const {
    return registers_[reg].kind == Kind::stack ? std::optional(registers_[reg].offset)
                                               : std::nullopt;
}

TracedValue TracedFrame::stored_at(TracedValue address) const {
    for (const StackSlot& slot : slots_)
        if (slot.address == address) return slot.value;
    return {};
}

bool TracedFrame::has_stored(Kind kind) const {
    return std::ranges::any_of(slots_,
                               [&](const StackSlot& slot) { return slot.value.kind == kind; });
}

template <class Predicate>
bool TracedFrame::drop_slots(Predicate is_lost) {
    const auto lost = std::remove_if(slots_.begin(), slots_.end(), is_lost);
    if (lost == slots_.end()) return false;
    slots_.erase(lost, slots_.end());
    return true;
}

bool TracedFrame::store(TracedValue address, TracedValue value) {
    if (!address.is_address()) return false;
    const bool overwrites =
        drop_slots([&](const StackSlot& slot) { return slot.address == address; });
    if (value.kind <= Kind::zero || slots_.size() == most_slots) return overwrites;
    slots_.push_back({address, value});
    return true;
}

// What was counted from an earlier run of the same instruction is lost.
TracedValue TracedFrame::new_base(Kind kind, uint16_t site) {
    const TracedValue base{kind, site};
    for (TracedValue& value : registers_)
        if (value.has_base_of(base)) value = {};
    drop_slots([&](const StackSlot& slot) {
        return slot.address.has_base_of(base) || slot.value.has_base_of(base);
    });
    return base;
}

bool TracedFrame::apply_store(const StackEffect& effect, uint16_t site) {
    const Registers& numbers = abi_->registers;
    const bool is_of_pointer =
        effect.reg == numbers.stack_pointer || effect.reg == numbers.frame_pointer;
    // Code that is about to switch stacks may leave the way back on the new one.
    if (effect.reg == numbers.stack_pointer && effect.base != StackEffect::other &&
        effect.base != numbers.frame_pointer && registers_[effect.base] == TracedValue())
        registers_[effect.base] = new_base(Kind::lost_stack, site);
    // Of other addresses, only those that can restore a pointer are ever needed again.
    const TracedValue address = registers_[effect.base].plus(effect.offset),
                      value = registers_[effect.reg];
    const bool is_needed = !value.is_address() || is_of_pointer || !value.has_base_of(address) ||
                           value == TracedValue::on_stack(0);
    return store(address, is_needed ? value : TracedValue());
}

bool TracedFrame::apply(std::span<const StackEffect> effects, uint64_t address) {
    using Effect = StackEffect::Kind;
    const auto site = uint16_t(address);
    bool has_changed = false;
    for (const StackEffect& effect : effects) {
        const TracedValue base = registers_[effect.base];
        TracedValue value;
        switch (effect.kind) {
        case Effect::store: has_changed |= apply_store(effect, site); continue;
        case Effect::copy: value = effect.offset ? base.plus(effect.offset) : base; break;
        case Effect::load:
            if (base.is_address()) value = stored_at(base.plus(effect.offset));
            break;
        case Effect::align:
            if (base.is_address()) value = new_base(std::max(base.kind, Kind::aligned_stack), site);
            break;
        case Effect::clear: value = {Kind::zero}; break;
        case Effect::clobber: break;
        }
        if (effect.reg == abi_->registers.stack_pointer && !value.is_address())
            value = new_base(Kind::lost_stack, site);
        has_changed |= std::exchange(registers_[effect.reg], value) != value;
    }
    registers_[StackEffect::other] = {};
    return has_changed;
}

void TracedFrame::call(uint64_t also_kept) {
    const Registers& numbers = abi_->registers;
    uint64_t kept = also_kept | 1ULL << numbers.stack_pointer | 1ULL << numbers.frame_pointer;
    for (const uint8_t reg : numbers.preserved) kept |= 1ULL << reg;
    for (unsigned reg = 0; reg < registers_.size(); ++reg)
        if (!(kept >> reg & 1)) registers_[reg] = {};
}

bool TracedFrame::meet(const TracedFrame& other) {
    bool has_changed = false;
    for (size_t reg = 0; reg < registers_.size(); ++reg) {
        if (registers_[reg].kind == Kind::unknown || registers_[reg] == other[reg]) continue;
        registers_[reg] = {};
        has_changed = true;
    }
    const auto differs = [&](const StackSlot& slot) {
        return other.stored_at(slot.address) != slot.value;
    };
    return drop_slots(differs) || has_changed;
}

// A function that realigns its stack makes its record from a copy of the return address.
bool TracedFrame::is_record(TracedValue address) const {
    const auto word_at = [&](int words) {
        return stored_at(address.plus(words * int(abi_->word_size))).kind;
    };
    return word_at(abi_->frame_layout.saved_frame_pointer) == Kind::callers_frame_pointer &&
           word_at(abi_->frame_layout.saved_return_address) == Kind::return_address;
}

FrameState TracedFrame::state() const {
    const TracedValue held = registers_[abi_->registers.frame_pointer];
    if (held.kind == Kind::callers_frame_pointer) return FrameState::frameless;
    if (is_record(held)) return FrameState::framed;
    // Zero, with the caller's gone for good, is the ABI's mark of a thread's first function.
    const bool is_given_up =
        held.kind == Kind::zero && !has_stored(Kind::callers_frame_pointer) &&
        std::ranges::count(registers_, Kind::callers_frame_pointer, &TracedValue::kind) == 0;
    return is_given_up ? FrameState::outermost : FrameState::overwritten;
}

// Its own register comes first, since an epilogue leaves a stale copy below the stack.
FrameShape::Location TracedFrame::find(Kind kind, unsigned home) const {
    using Where = FrameShape::Location::Kind;
    if (registers_[home].kind == kind) return {Where::in_register, int32_t(home)};
    for (const StackSlot& slot : slots_)
        if (slot.value.kind == kind && slot.address.kind == Kind::stack)
            return {Where::on_stack, slot.address.offset};
    for (int32_t reg = 0; reg < StackEffect::link; ++reg)
        if (registers_[reg].kind == kind) return {Where::in_register, reg};
    return {};
}

// The registers that a call keeps come first: only they are known once a callee is unwound.
std::optional<FrameShape::Anchor> TracedFrame::anchor() const {
    const Registers& numbers = abi_->registers;
    for (const uint8_t reg : numbers.preserved)
        if (const std::optional<int32_t> offset = offset_in(reg))
            return FrameShape::Anchor{.reg = reg, .offset = *offset};
    for (const StackSlot& slot : slots_) {
        if (slot.value.kind != Kind::stack) continue;
        for (const unsigned reg : {numbers.stack_pointer, numbers.frame_pointer})
            if (int32_t at = 0;
                registers_[reg].has_base_of(slot.address) &&
                !__builtin_sub_overflow(slot.address.offset, registers_[reg].offset, &at))
                return FrameShape::Anchor{uint8_t(reg), at, slot.value.offset};
    }
    for (uint8_t reg = 0; reg < StackEffect::link; ++reg)
        if (const std::optional<int32_t> offset = offset_in(reg))
            return FrameShape::Anchor{.reg = reg, .offset = *offset};
    return std::nullopt;
}

// A saved copy comes first, since 32-bit x86 code has a callee overwrite %ebx with its address.
int16_t TracedFrame::where_preserved(uint8_t reg) const {
    const TracedValue callers{Kind::preserved, 0, reg};
    for (const auto& [address, value] : slots_)
        if (value == callers && address.kind == Kind::stack && address.offset < 0 &&
            address.offset > FrameShape::lost)
            return int16_t(address.offset);
    return registers_[reg] == callers ? FrameShape::kept : FrameShape::lost;
}

FrameShape TracedFrame::shape() const {
    const Registers& numbers = abi_->registers;
    FrameShape shape{
        .state = state(),
        .stack_pointer = depth(),
        .frame_pointer = offset_in(numbers.frame_pointer),
        .return_address = find(Kind::return_address, home_of_return_address(numbers)),
        .callers_frame_pointer = find(Kind::callers_frame_pointer, numbers.frame_pointer)};
    if (!shape.stack_pointer && !shape.frame_pointer) shape.anchor = anchor();
    for (size_t i = 0; i < numbers.preserved.size(); ++i)
        shape.preserved[i] = where_preserved(numbers.preserved[i]);
    return shape;
}

} // namespace perfplug
