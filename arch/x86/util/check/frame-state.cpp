// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/frame-state.h"

namespace perfplug::x86::validator {
namespace {

using Kind = Value::Kind;
using Type = Operand::Type;

constexpr Value entry_rsp{Kind::stack}, callers_rbp{Kind::callers_rbp};
constexpr Value standard_frame{.kind = Kind::stack, .number = -word_size};
constexpr size_t slots_kept_for_frame = 2;
constexpr uint64_t call_alignment = 16;

Value constant(uint64_t number) {
    return {.kind = Kind::constant, .number = number};
}

// A small constant is more likely the first value of an index than the address of a table.
bool is_address(const Value& value) {
    constexpr int64_t page = 4096;
    return value.kind == Kind::constant &&
           (int64_t(value.number) >= page || int64_t(value.number) < -page);
}

Value sum(Value a, Value b) {
    if (a.kind == Kind::constant && (b.kind != Kind::constant || is_address(a))) std::swap(a, b);
    if (b.kind != Kind::constant) return {};
    if (a.is_stack() || a.kind == Kind::into_table) return a.plus(b.number);
    if (!is_address(b)) return {};
    if (a.kind != Kind::table_entry || a.has_origin)
        return {.kind = Kind::into_table, .number = b.number};
    a.has_origin = true;
    a.site = int32_t(b.number - a.number);
    return a;
}

} // namespace

FrameState::FrameState() {
    registers_[rsp] = entry_rsp;
    registers_[rbp] = callers_rbp;
    store(entry_rsp, {Kind::return_address});
}

Value FrameState::address_of(const Operand& operand, const DecodedInstruction& instruction) const {
    const uint64_t displacement = instruction.displacement();
    if (operand.reg == rip) return constant(instruction.end() + displacement);
    if (operand.reg == opaque_register || operand.index == opaque_register) return {};
    const Value base = operand.reg == no_register ? constant(0) : registers_[operand.reg];
    if (operand.index == no_register) {
        if (base.is_stack() || is_address(base)) return base.plus(displacement);
        return displacement == 0 ? base : sum(base, constant(displacement));
    }
    if (base.is_stack()) return {};
    const Value index = operand.is_scaled ? Value() : registers_[operand.index];
    if (index.is_stack()) return {};
    if (is_address(base)) return sum(index, base.plus(displacement));
    if (is_address(index)) return sum(base, index.plus(displacement));
    return sum({}, constant(displacement));
}

Value FrameState::load(const Value& address) const {
    for (const Slot& slot : std::span(slots_).first(slot_count_))
        if (slot.address == address) return slot.value;
    return {};
}

void FrameState::store(const Value& address, const Value& value) {
    if (!address.is_stack()) return;
    for (Slot& slot : std::span(slots_).first(slot_count_)) {
        if (slot.address != address) continue;
        slot = slots_[--slot_count_];
        break;
    }
    const bool is_of_frame = value.kind == Kind::callers_rbp || value.kind == Kind::return_address;
    // Slots are few, so a stack address is kept only if it can restore %rsp or %rbp.
    const bool is_way_back =
        value.is_stack() && (value.kind != address.kind || value == registers_[rbp] ||
                             value == registers_[rsp] || value == entry_rsp);
    const size_t room = slots_.size() - slot_count_;
    if (is_of_frame ? room > 0 : is_way_back && room > slots_kept_for_frame)
        slots_[slot_count_++] = {address, value};
}

Value FrameState::read(const Operand& operand, const DecodedInstruction& instruction) const {
    switch (operand.type) {
    case Type::immediate: return constant(instruction.immediate());
    case Type::reg: {
        const Value& value = registers_[operand.reg];
        const bool is_whole = operand.size == word_size ||
                              (value.kind == Kind::table_entry && value.width == operand.size);
        return is_whole ? value : Value();
    }
    case Type::memory: {
        const Value address = address_of(operand, instruction);
        if (address.kind == Kind::into_table)
            return {.kind = Kind::table_entry, .width = operand.size, .number = address.number};
        return address.is_stack() && operand.size == word_size ? load(address) : Value();
    }
    case Type::other: break;
    }
    return {};
}

void FrameState::write(const Operand& operand, const DecodedInstruction& instruction,
                       const Value& value) {
    if (operand.type == Type::reg) {
        const bool is_whole = operand.size == word_size ||
                              (operand.size == sizeof(uint32_t) &&
                               (value.kind == Kind::constant || value.kind == Kind::table_entry));
        set(operand.reg, is_whole ? value : Value(), instruction);
    } else if (operand.type == Type::memory) {
        // mov %rsp, (new); mov new, %rsp; ...; pop %rsp
        const bool leaves_way_back = instruction.second.is(rsp) && operand.reg < register_count &&
                                     operand.reg != rbp &&
                                     registers_[operand.reg].kind == Kind::unknown;
        if (leaves_way_back)
            registers_[operand.reg] = {.kind = Kind::lost_stack,
                                       .site = int32_t(instruction.address)};
        store(address_of(operand, instruction), operand.size == word_size ? value : Value());
    }
}

void FrameState::set(uint8_t reg, const Value& value, const DecodedInstruction& instruction) {
    if (reg == rbp) {
        set_rbp(value);
    } else if (reg == rsp && !value.is_stack()) {
        registers_[rsp] = {.kind = Kind::lost_stack, .site = int32_t(instruction.address)};
    } else {
        registers_[reg] = value;
    }
}

void FrameState::set_rbp(const Value& value) {
    registers_[rbp] = value;
    if (value.kind == Kind::callers_rbp) {
        is_set_up_ = false;
        return;
    }
    // Like objtool, accept a frame that is apart from the return address, until there is a call.
    is_scratch_ = !value.is_stack() || load(value) != callers_rbp;
    is_set_up_ |= !is_scratch_;
    has_freed_rbp_ &= is_scratch_;
}

void FrameState::push(Value value) {
    has_freed_rbp_ |= value == callers_rbp && !is_set_up_;
    release(-word_size);
    store(registers_[rsp], value);
}

Value FrameState::pop() {
    const Value value = load(registers_[rsp]);
    store(registers_[rsp], {});
    release(word_size);
    return value;
}

Value FrameState::difference(const DecodedInstruction& instruction) const {
    const Value from = read(instruction.first, instruction);
    const Value amount = read(instruction.second, instruction);
    return from.is_stack() && amount.kind == Kind::constant ? from.plus(-amount.number) : Value();
}

Value FrameState::masked(const DecodedInstruction& instruction) const {
    const Value value = read(instruction.first, instruction);
    if (!value.is_stack() || instruction.second.type != Type::immediate ||
        int64_t(instruction.immediate()) >= 0)
        return {};
    return {.kind = value.kind == Kind::lost_stack ? Kind::lost_stack : Kind::aligned_stack,
            .site = int32_t(instruction.address)};
}

void FrameState::execute(const DecodedInstruction& instruction) {
    const Operand &first = instruction.first, &second = instruction.second;
    // Arithmetic on memory is left out: `lock or $0, (%rsp)` is a fence, and changes nothing.
    const bool to_register = first.type == Type::reg;
    switch (instruction.op) {
    case Op::move:
    case Op::extend: write(first, instruction, read(second, instruction)); break;
    case Op::zero: set(first.reg, constant(0), instruction); break;
    case Op::lea: write(first, instruction, address_of(second, instruction)); break;
    case Op::add:
        if (to_register)
            write(first, instruction, sum(read(first, instruction), read(second, instruction)));
        break;
    case Op::subtract:
        if (to_register) write(first, instruction, difference(instruction));
        break;
    case Op::bitwise_and:
        if (to_register) write(first, instruction, masked(instruction));
        break;
    case Op::exchange: {
        const Value a = read(first, instruction), b = read(second, instruction);
        write(first, instruction, b);
        write(second, instruction, a);
        break;
    }
    case Op::push:
        push(read(first, instruction));
        release(word_size - instruction.stack_bytes);
        break;
    case Op::pop: {
        Value value = pop();
        release(instruction.stack_bytes - word_size);
        if (after_unwinding && first.is(rbp) && value.kind == Kind::unknown) value = callers_rbp;
        write(first, instruction, value);
        break;
    }
    case Op::enter:
        push(registers_[rbp]);
        set_rbp(registers_[rsp]);
        release(-uint64_t{uint16_t(instruction.immediate())});
        break;
    case Op::leave:
        set(rsp, registers_[rbp], instruction);
        set_rbp(pop());
        break;
    default:
        for (unsigned bits = instruction.writes; bits != 0; bits &= bits - 1)
            set(std::countr_zero(bits), {}, instruction);
    }
}

void FrameState::assume_rsp_equals(uint8_t reg) {
    if (registers_[reg].is_stack()) registers_[rsp] = registers_[reg];
}

void FrameState::assume_depth(uint64_t distance) {
    if (distance == word_size) *this = FrameState();
    registers_[rsp] = entry_rsp.plus(word_size - distance);
}

void FrameState::assume_frame() {
    store(standard_frame, callers_rbp);
    set_rbp(standard_frame);
}

bool FrameState::lends_frame() const {
    const Value& frame = registers_[rbp];
    if (frame != registers_[rsp].plus(-2 * word_size)) return false;
    const Value link = load(frame);
    return link == callers_rbp || is_frame(link);
}

bool FrameState::is_frame(const Value& frame) const {
    // A function that realigns its stack first pushes a copy of the return address.
    return frame.is_stack() && load(frame) == callers_rbp &&
           (frame == standard_frame || load(frame.plus(word_size)).kind == Kind::return_address);
}

bool FrameState::is_outermost() const {
    return registers_[rbp] == constant(0) && std::ranges::count(registers_, callers_rbp) == 0 &&
           std::ranges::count(std::span(slots_).first(slot_count_), callers_rbp, &Slot::value) == 0;
}

bool FrameState::is_aligned_for_call() const {
    const Value& top = registers_[rsp];
    return top.kind != Kind::stack || (top.number + word_size) % call_alignment == 0;
}

bool FrameState::is_as_on_entry() const {
    return !is_set_up_ && (registers_[rsp] == entry_rsp || after_unwinding);
}

Outline FrameState::outline() const {
    const Value& top = registers_[rsp];
    return {.depth = int32_t(-top.number),
            .has_depth = top.kind == Kind::stack && !after_unwinding,
            .is_set_up = is_set_up_,
            .is_scratch = is_scratch_,
            .in_subroutine = in_subroutine};
}

} // namespace perfplug::x86::validator
