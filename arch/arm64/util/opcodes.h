// SPDX-License-Identifier: MIT
// Encodings, from the Arm Architecture Reference Manual. Code is little-endian in every file.
#pragma once

#include "common/machine/instruction.h"

namespace perfplug::arm64 {

constexpr Opcode b{0x14000000, 0xfc000000}, bl{0x94000000, 0xfc000000};
constexpr Opcode b_cond{0x54000000, 0xff000000};
constexpr Opcode cbz{0x34000000, 0x7e000000}, tbz{0x36000000, 0x7e000000}; // with cbnz and tbnz
// These three with their authenticating forms, such as blraa.
constexpr Opcode br{0xd61f0000, 0xfefff000}, blr{0xd63f0000, 0xfefff000},
    ret{0xd65f0000, 0xfffff000};
constexpr Opcode brk{0xd4200000, 0xffe0001f}, nop{0xd503201f};
constexpr Opcode adr{0x10000000, 0x9f000000}, adrp{0x90000000, 0x9f000000};
constexpr Opcode add_immediate{0x91000000, 0xffc00000}, add_register{0x8b000000, 0xff000000};
constexpr Opcode ldr_immediate{0xf9400000, 0xffc00000}, ldr_indexed{0xf8400400, 0xffe00400};
constexpr Opcode ldp{0xa8400000, 0xfe400000};
// Loads and stores, by how they give their offset.
constexpr Opcode pair_access{0x28000000, 0x3a000000}, scaled_access{0x39000000, 0x3b000000},
    unscaled_access{0x38000000, 0x3b200000};
// These three may write the stack pointer.
constexpr Opcode add_or_sub_immediate{0x91000000, 0xbf800000},
    add_or_sub_extended{0x0b200000, 0x3fe00000}, and_immediate{0x12000000, 0x7f800000};
constexpr Opcode move_register{0xaa0003e0, 0xffe0ffe0}, move_zero{0x52800000, 0x7f9fffe0};
// Groups of instructions that write the register in their lowest five bits.
constexpr Opcode immediate_arithmetic{0x10000000, 0x1c000000},
    register_arithmetic{0x0a000000, 0x0e000000};
constexpr Opcode integer_load{0x08400000, 0x0e400000}, signed_load{0x38800000, 0x3e800000};

constexpr unsigned destination(uint32_t word) {
    return bit_field(word, 0, 5);
}
constexpr unsigned base(uint32_t word) {
    return bit_field(word, 5, 5);
}
constexpr unsigned second_of_pair(uint32_t word) {
    return bit_field(word, 10, 5);
}
constexpr uint64_t immediate12(uint32_t word) {
    return bit_field(word, 10, 12);
}

// What adr or adrp computes.
constexpr uint64_t address_by(uint32_t word, uint64_t address) {
    constexpr uint64_t page_size = 4096;
    const int64_t distance =
        sign_extended(bit_field(word, 5, 19) << 2 | bit_field(word, 29, 2), 21);
    return adrp.matches(word) ? (address / page_size + distance) * page_size : address + distance;
}

} // namespace perfplug::arm64
