// SPDX-License-Identifier: MIT
// Encodings, from the Power ISA. Bits are counted from the lowest here, unlike there.
#pragma once

#include "common/machine/instruction.h"

namespace perfplug::powerpc {

constexpr Opcode b{0x48000000, 0xfc000002}, bc{0x40000000, 0xfc000002}; // with bl and bcl
constexpr Opcode bclr{0x4c000020, 0xfc0007fe}, bcctr{0x4c000420, 0xfc0007fe};
constexpr Opcode mtctr{0x7c0903a6, 0xfc1fffff}, trap{0x7fe00008};
constexpr Opcode add{0x7c000214, 0xfc0007ff}, addi{0x38000000, 0xfc000000},
    addis{0x3c000000, 0xfc000000};
constexpr Opcode lwz{0x80000000, 0xfc000000}, ld{0xe8000000, 0xfc000003};
constexpr Opcode store_word{0xf8000000, 0xfc000003}, stdu{0xf8000001, 0xfc000003},
    stdux{0x7c00016a, 0xfc0007ff};
constexpr Opcode save_toc{0xf8410000, 0xffff0003}; // std r2, N(r1)
// Power10's prefixes that make the next word relative to the prefix's own address.
constexpr Opcode pld_prefix{0x04100000, 0xfffc0000}, pla_prefix{0x06100000, 0xfffc0000};
constexpr uint32_t get_own_address = 0x429f0005; // bcl 20, 31, .+4

constexpr unsigned destination(uint32_t word) {
    return bit_field(word, 21, 5);
}
constexpr unsigned base(uint32_t word) {
    return bit_field(word, 16, 5);
}
constexpr int64_t immediate(uint32_t word) {
    return sign_extended(word, 16);
}
constexpr int64_t high_immediate(uint32_t word) {
    return immediate(word) * 0x10000;
}
constexpr int64_t prefixed_immediate(uint32_t prefix, uint32_t word) {
    return sign_extended(uint64_t{bit_field(prefix, 0, 18)} << 16 | bit_field(word, 0, 16), 34);
}

// Of a branch.
constexpr bool links(uint32_t word) {
    return word & 1;
}
constexpr bool is_unconditional(uint32_t word) {
    constexpr uint32_t ignore_condition_and_counter = 0x14 << 21;
    return b.matches(word) || (word & ignore_condition_and_counter) == ignore_condition_and_counter;
}
constexpr bool is_call(uint32_t word) {
    const bool is_branch =
        b.matches(word) || bc.matches(word) || bclr.matches(word) || bcctr.matches(word);
    return is_branch && links(word) && word != get_own_address;
}

} // namespace perfplug::powerpc
