// SPDX-License-Identifier: MIT
#include "plugins/unwind/expression.h"

#include <dwarf.h>

namespace perfplug {
namespace {

constexpr unsigned most_steps = 256, deepest = 32; // an expression can loop

Word combine(uint8_t atom, uint64_t a, uint64_t b) {
    const auto signed_a = int64_t(a), signed_b = int64_t(b);
    switch (atom) {
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_xor: return a ^ b;
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_div: return b == 0 ? Word() : signed_b == -1 ? -a : uint64_t(signed_a / signed_b);
    case DW_OP_mod: return b == 0 ? Word() : a % b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_shra: return signed_a >> std::min<uint64_t>(b, 63);
    case DW_OP_eq: return a == b;
    case DW_OP_ne: return a != b;
    case DW_OP_lt: return signed_a < signed_b;
    case DW_OP_le: return signed_a <= signed_b;
    case DW_OP_gt: return signed_a > signed_b;
    case DW_OP_ge: return signed_a >= signed_b;
    default: return std::nullopt;
    }
}

class Evaluator {
public:
    Evaluator(const Registers& registers, Machine& machine, Word cfa)
        : registers_(registers), machine_(machine), cfa_(cfa) {}

    Word run(std::span<const Dwarf_Op> expression) {
        auto next = expression.begin();
        for (unsigned steps = 0; next != expression.end() && !has_failed_; ++steps) {
            if (steps == most_steps) return std::nullopt;
            const Dwarf_Op& op = *next++;
            if (op.atom != DW_OP_skip && op.atom != DW_OP_bra) {
                perform(op);
            } else if (op.atom == DW_OP_skip || pop() != 0) {
                constexpr uint64_t branch_size = 3;
                next = std::ranges::find(expression, op.offset + branch_size + int16_t(op.number),
                                         &Dwarf_Op::offset);
            }
        }
        const uint64_t result = pop();
        return has_failed_ ? Word() : result;
    }

private:
    void push(Word value) {
        has_failed_ = has_failed_ || !value || depth_ == deepest;
        if (!has_failed_) stack_[depth_++] = value.value_or(0);
    }
    Word peek(uint64_t index) const { return index < depth_ ? stack_[depth_ - 1 - index] : Word(); }
    uint64_t pop() {
        has_failed_ = has_failed_ || depth_ == 0;
        return has_failed_ ? 0 : stack_[--depth_];
    }
    // The top entry goes under the next `count - 1`.
    void rotate(unsigned count) {
        has_failed_ = has_failed_ || depth_ < count;
        if (!has_failed_)
            std::rotate(&stack_[depth_ - count], &stack_[depth_ - 1], stack_ + depth_);
    }
    void push_register(uint64_t number, uint64_t offset) {
        const Word value = machine_.get(registers_.sampled(number));
        push(value ? *value + offset : Word());
    }

    void perform(const Dwarf_Op& op) {
        if (op.atom >= DW_OP_lit0 && op.atom <= DW_OP_lit31) return push(op.atom - DW_OP_lit0);
        if (op.atom >= DW_OP_const1u && op.atom <= DW_OP_consts) return push(op.number);
        if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31)
            return push_register(op.atom - DW_OP_breg0, op.number);
        switch (op.atom) {
        case DW_OP_nop: return;
        case DW_OP_bregx: return push_register(op.number, op.number2);
        case DW_OP_call_frame_cfa: return push(cfa_); // libdw starts a register's rule with it
        case DW_OP_deref: return push(machine_.read(pop()));
        case DW_OP_dup: return push(peek(0));
        case DW_OP_over: return push(peek(1));
        case DW_OP_pick: return push(peek(op.number));
        case DW_OP_drop: return (void)pop();
        case DW_OP_swap: return rotate(2);
        case DW_OP_rot: return rotate(3);
        case DW_OP_plus_uconst: return push(pop() + op.number);
        case DW_OP_neg: return push(-pop());
        case DW_OP_not: return push(~pop());
        case DW_OP_abs: {
            const uint64_t value = pop();
            return push(int64_t(value) < 0 ? -value : value);
        }
        default: {
            const uint64_t right = pop();
            return push(combine(op.atom, pop(), right));
        }
        }
    }

    const Registers& registers_;
    Machine& machine_;
    Word cfa_;
    uint64_t stack_[deepest]{};
    unsigned depth_ = 0;
    bool has_failed_ = false;
};

} // namespace

Word evaluate(std::span<const Dwarf_Op> expression, const Registers& registers, Machine& machine,
              Word cfa) {
    return Evaluator(registers, machine, cfa).run(expression);
}

} // namespace perfplug
