// SPDX-License-Identifier: MIT
#include "common/unwind/expression.h"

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
    Evaluator(Cursor code, const Registers& registers, Machine& machine)
        : start_(code), code_(code), registers_(registers), machine_(machine) {}

    Word run(Word cfa) {
        if (cfa) push(cfa);
        for (unsigned steps = 0; !code_.at_end() && !has_failed_; ++steps) {
            if (steps == most_steps) return std::nullopt;
            perform(code_.u8());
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
    void push_register(uint64_t number) {
        const uint64_t offset = read_sleb128(code_);
        const Word value = machine_.get(registers_.sampled(number));
        push(value ? *value + offset : Word());
    }

    void branch(bool is_taken) {
        const auto distance = code_.read<int16_t>();
        const uint64_t target = code_.position() + distance;
        if (!is_taken) return;
        code_ = start_;
        code_.skip(target);
    }

    void perform(uint8_t atom) {
        if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return push(atom - DW_OP_lit0);
        if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) return push_register(atom - DW_OP_breg0);
        switch (atom) {
        case DW_OP_nop: return;
        case DW_OP_const1u: return push(code_.u8());
        case DW_OP_const1s: return push(code_.read<int8_t>());
        case DW_OP_const2u: return push(code_.u16());
        case DW_OP_const2s: return push(code_.read<int16_t>());
        case DW_OP_const4u: return push(code_.u32());
        case DW_OP_const4s: return push(code_.read<int32_t>());
        case DW_OP_const8u:
        case DW_OP_const8s: return push(code_.u64());
        case DW_OP_constu: return push(read_uleb128(code_));
        case DW_OP_consts: return push(read_sleb128(code_));
        case DW_OP_bregx: return push_register(read_uleb128(code_));
        case DW_OP_skip: return branch(true);
        case DW_OP_bra: return branch(pop() != 0);
        case DW_OP_deref: return push(machine_.read(pop()));
        case DW_OP_dup: return push(peek(0));
        case DW_OP_over: return push(peek(1));
        case DW_OP_pick: return push(peek(code_.u8()));
        case DW_OP_drop: return (void)pop();
        case DW_OP_swap: return rotate(2);
        case DW_OP_rot: return rotate(3);
        case DW_OP_plus_uconst: return push(pop() + read_uleb128(code_));
        case DW_OP_neg: return push(-pop());
        case DW_OP_not: return push(~pop());
        case DW_OP_abs: {
            const uint64_t value = pop();
            return push(int64_t(value) < 0 ? -value : value);
        }
        default: {
            const uint64_t right = pop();
            return push(combine(atom, pop(), right));
        }
        }
    }

    const Cursor start_;
    Cursor code_;
    const Registers& registers_;
    Machine& machine_;
    uint64_t stack_[deepest]{};
    unsigned depth_ = 0;
    bool has_failed_ = false;
};

} // namespace

Word evaluate(const CfiBytes& section, int32_t position, const Registers& registers,
              Machine& machine, Word cfa) try {
    return Evaluator(section.expression_at(position), registers, machine).run(cfa);
} catch (const OutOfBounds&) {
    return std::nullopt;
}

} // namespace perfplug
