// SPDX-License-Identifier: MIT
// Machine code, reduced to what call stacks depend on.
#pragma once

#include "common/base/bytes.h"

namespace perfplug {

// Some code, and where it is linked.
struct Text {
    Bytes bytes;
    uint64_t address = 0;
    std::endian order = std::endian::little;
    uint64_t global_pointer = 0; // by the hook of that name
};

struct Instruction {
    enum class Flow : uint8_t { goes_on, call, jump, branch, returns, maybe_returns, stops };
    enum class Via : uint8_t {
        none,
        direct,  // to `target`
        slot,    // to the address stored at `target`
        table,   // a switch, which stays in its function
        pointer, // anywhere
        gate,    // to the vDSO, for a system call
    };
    enum class FramePointer : uint8_t { kept, set_up, restored, overwritten };

    uint64_t address = 0;
    uint64_t target = 0; // with Via::none, an address that it puts in a register, or 0
    uint8_t size = 0;
    Flow flow = Flow::goes_on;
    Via via = Via::none;
    FramePointer frame_pointer = FramePointer::kept;
    bool is_padding = false; // of a kind that fills the space between functions
    bool is_invalid = false; // no compiler would write these bytes as code

    uint64_t end() const { return address + size; }
    bool falls_through() const {
        return flow != Flow::jump && flow != Flow::returns && flow != Flow::stops;
    }
};

using Flow = Instruction::Flow;
using Via = Instruction::Via;
using FramePointer = Instruction::FramePointer;

// An instruction that goes to, or takes the address of, a function or its slot.
struct Reference {
    uint64_t to = 0, from = 0;
    bool takes_address = false;

    auto operator<=>(const Reference&) const = default;
};

// A piece of linker-made code that jumps to wherever a GOT or PLT slot points.
struct Stub {
    uint64_t start = 0, end = 0;
    uint64_t slot = 0; // its address, or 0 if the code doesn't tell
};

// The low `bits` of `value`, as a signed number.
constexpr int64_t sign_extended(uint64_t value, unsigned bits) {
    return int64_t(value << (64 - bits)) >> (64 - bits);
}

// The `count` bits of `word` from bit `lowest` up.
constexpr uint32_t bit_field(uint32_t word, unsigned lowest, unsigned count) {
    return (word >> lowest) & ((uint64_t{1} << count) - 1);
}

// Calls visit(word, address) for each instruction of an architecture where all have four bytes.
template <class Visit>
void for_each_word(const Text& text, Visit visit) {
    for (size_t at = 0; at + 4 <= text.bytes.size(); at += 4)
        visit(load<uint32_t>(&text.bytes[at], text.order), text.address + at);
}

// The instruction of that kind at an address, or 0 outside the text.
inline uint32_t word_in(const Text& text, uint64_t address) {
    const uint64_t at = address - text.address;
    return at < text.bytes.size() && text.bytes.size() - at >= 4
               ? load<uint32_t>(&text.bytes[at], text.order)
               : 0;
}

// An instruction of fixed width, by the bits that matter.
struct Opcode {
    uint32_t bits = 0, mask = ~0U;

    constexpr bool matches(uint32_t word) const { return (word & mask) == bits; }
};

} // namespace perfplug
