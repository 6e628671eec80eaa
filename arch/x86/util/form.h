// SPDX-License-Identifier: MIT
// An instruction, reduced to what bears on the stack, the frame pointer and the flow of control.
#pragma once

#include "common/machine/instruction.h"

namespace perfplug::x86 {

enum class Mode : uint8_t { bits32, bits64 };

// General registers by their number in an instruction, which is not DWARF's.
namespace encoded {
constexpr uint8_t rax = 0, rsp = 4, rbp = 5, register_count = 16;
constexpr uint8_t rip = 16, no_register = 17, opaque_register = 18; // only in addresses
} // namespace encoded

enum class Op : uint8_t {
    other, // only overwrites the registers in Form::writes
    nop,
    move,
    extend, // movsxd, cdqe
    zero,
    lea,
    add,
    subtract,
    bitwise_and,
    exchange,
    compare,
    push,
    pop,
    enter,
    leave,
    // The rest affect the flow of control.
    call,
    jump,
    branch,
    branch_if_above,
    branch_if_equal,
    branch_unless_equal,
    ret,
    interrupt_return,
    trap,     // ud2
    may_stop, // int3, hlt, syscall
    invalid,
};

constexpr bool is_branch(Op op) {
    return op >= Op::branch && op <= Op::branch_unless_equal;
}

struct Operand {
    enum class Type : uint8_t { other, reg, immediate, memory };

    Type type = Type::other;
    uint8_t reg = encoded::no_register; // or the base of an address
    uint8_t index = encoded::no_register;
    uint8_t size : 7 = 0; // in bytes
    bool is_scaled : 1 = false;

    bool is(uint8_t number) const { return type == Type::reg && reg == number; }
};

// What all instructions share that differ only in their displacement and immediate.
struct Form {
    Op op = Op::invalid;
    uint8_t length = 1;
    uint8_t constants_at = 0; // the displacement comes first
    uint8_t displacement_size : 4 = 0, immediate_size : 4 = 0;
    Flow flow = Flow::stops;
    uint8_t stack_bytes = 0; // that a push or pop moves
    uint16_t writes = 0;     // a bit for each register
    Operand first, second;   // in Intel's order
};

struct DecodedInstruction : Form {
    const uint8_t* bytes = nullptr;
    uint64_t address = 0;

    uint64_t end() const { return address + length; }
    uint64_t displacement() const { return constant(constants_at, displacement_size); }
    uint64_t immediate() const {
        return constant(constants_at + displacement_size, immediate_size);
    }
    // Of a call, jump or branch.
    bool is_direct() const { return first.type == Operand::Type::immediate; }
    uint64_t target() const { return end() + immediate(); }
    // The target, or else the GOT slot that holds it; 0 if it is computed.
    uint64_t callee() const {
        if (is_direct()) return target();
        return first.reg == encoded::rip ? end() + displacement() : 0;
    }
    bool is_int3() const { return bytes[0] == 0xcc; }
    // What assemblers and linkers put between functions and after code that doesn't go on.
    bool is_padding() const {
        return op == Op::nop || op == Op::trap || is_int3() || bytes[0] == 0;
    }
    uint8_t padding_length() const { return bytes[0] == 0 ? 1 : length; }

private:
    uint64_t constant(unsigned offset, unsigned size) const {
        const uint8_t* at = bytes + offset;
        switch (size) {
        case 1: return int64_t{load<int8_t>(at, std::endian::little)};
        case 2: return int64_t{load<int16_t>(at, std::endian::little)};
        case 4: return int64_t{load<int32_t>(at, std::endian::little)};
        case 8: return load<uint64_t>(at, std::endian::little);
        default: return 0;
        }
    }
};

} // namespace perfplug::x86
