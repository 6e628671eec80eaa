// SPDX-License-Identifier: MIT
// RV64GC, by the unprivileged ISA's listings. Instructions are little-endian in every file.
#include <array>

#include "arch/riscv/util/hooks.h"
#include "common/disassembly/capstone.h"

namespace perfplug::riscv {
namespace {

constexpr Opcode jal{0x6f, 0x7f}, jalr{0x67, 0x707f}, branch{0x63, 0x7f}, auipc{0x17, 0x7f};
constexpr Opcode addi{0x13, 0x707f}, ld{0x3003, 0x707f}, ebreak{0x00100073};
constexpr Opcode c_j{0xa001, 0xe003}, c_branch{0xc001, 0xc003}, c_ebreak{0x9002, 0xffff};
constexpr Opcode c_jr{0x8002, 0xf07f}, c_jalr{0x9002, 0xf07f}, c_ldsp{0x6002, 0xe003};

// What else can write s0: integer arithmetic, loads and atomics, with s0 in their rd field.
constexpr Opcode s0_writers[] = {
    {0x413, 0xfd7},   {0x417, 0xfdf},   {0x403, 0xfff},   {0x42f, 0xfff},   // op, lui, load, amo
    {0x0000, 0xe01f}, {0x4000, 0xc01f}, {0x8001, 0xe383},                   // with a short rd
    {0x0401, 0x8f83}, {0x0402, 0xef83}, {0x4402, 0xef83}, {0x8402, 0xef83}, // with a full one
};

constexpr bool is_compressed(uint32_t word) {
    return (word & 3) != 3;
}
constexpr unsigned rd(uint32_t word) {
    return bit_field(word, 7, 5);
}
constexpr unsigned rs1(uint32_t word) {
    return bit_field(word, 15, 5);
}
constexpr int64_t immediate(uint32_t word) {
    return sign_extended(word >> 20, 12);
}
constexpr int64_t upper_immediate(uint32_t word) {
    return sign_extended(word & ~0xfffU, 32);
}

// A jump's offset, from where its bits lie in the instruction: highest first, down to bit 1.
constexpr int64_t offset_from(uint32_t word, std::initializer_list<unsigned> places) {
    uint64_t offset = 0;
    for (const unsigned place : places) offset = offset << 1 | (word >> place & 1);
    return sign_extended(offset << 1, places.size() + 1);
}

std::optional<int64_t> jump_offset(uint32_t word) {
    if (jal.matches(word))
        return offset_from(
            word, {31, 19, 18, 17, 16, 15, 14, 13, 12, 20, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21});
    if (branch.matches(word))
        return offset_from(word, {31, 7, 30, 29, 28, 27, 26, 25, 11, 10, 9, 8});
    if (c_j.matches(word)) return offset_from(word, {12, 8, 10, 9, 6, 7, 2, 11, 5, 4, 3});
    if (c_branch.matches(word)) return offset_from(word, {12, 6, 5, 2, 11, 10, 4, 3});
    return std::nullopt;
}

// A jump that links another register than ra enters millicode, which comes straight back.
Flow flow_of(uint32_t word) {
    if (ebreak.matches(word) || c_ebreak.matches(word)) return Flow::stops;
    if (branch.matches(word) || c_branch.matches(word)) return Flow::branch;
    if (c_jalr.matches(word)) return Flow::call;
    if (c_j.matches(word)) return Flow::jump;
    if (c_jr.matches(word)) return rd(word) == ra ? Flow::returns : Flow::jump;
    if (!jal.matches(word) && !jalr.matches(word)) return Flow::goes_on;
    if (rd(word) != x0) return rd(word) == ra ? Flow::call : Flow::goes_on;
    return jalr.matches(word) && rs1(word) == ra ? Flow::returns : Flow::jump;
}

// Only CFI tells a frame from s0 pointing at a buffer on the stack, so there is no set_up.
FramePointer effect_on_s0(uint32_t word) {
    if (rd(word) == s0 && (c_ldsp.matches(word) || (ld.matches(word) && rs1(word) == sp)))
        return FramePointer::restored;
    const auto matches = [&](Opcode opcode) { return opcode.matches(word); };
    return std::ranges::any_of(s0_writers, matches) ? FramePointer::overwritten
                                                    : FramePointer::kept;
}

// The instruction that `bytes` start with, or 0, which is none.
uint32_t first_in(Bytes bytes) {
    const uint32_t half = bytes.size() >= 2 ? load<uint16_t>(bytes.data(), std::endian::little) : 0;
    return is_compressed(half) ? half : word_in({bytes}, 0);
}

} // namespace

void decode(const Text& text, std::vector<Instruction>& instructions) {
    std::array<uint64_t, 32> pages{}; // what auipc last put in each register
    uint32_t previous = 0;
    for (size_t at = 0; at < text.bytes.size(); at += instructions.back().size) {
        const uint32_t word = first_in(text.bytes.subspan(at));
        Instruction& next =
            instructions.emplace_back(Instruction{.address = text.address + at,
                                                  .size = uint8_t(is_compressed(word) ? 2 : 4),
                                                  .flow = flow_of(word)});
        if (next.flow == Flow::goes_on) {
            next.frame_pointer = effect_on_s0(word);
            if (auipc.matches(word)) pages[rd(word)] = next.address + upper_immediate(word);
            if (addi.matches(word) && pages[rs1(word)])
                next.target = pages[rs1(word)] + immediate(word);
        } else if (const std::optional<int64_t> offset = jump_offset(word)) {
            next.via = Via::direct;
            next.target = next.address + *offset;
        } else if (jalr.matches(word) && auipc.matches(previous) && rd(previous) == rs1(word)) {
            next.via = Via::direct;
            next.target = pages[rs1(word)] + immediate(word);
        } else if (next.flow == Flow::call || next.flow == Flow::jump) {
            next.via = Via::pointer;
        }
        previous = word;
    }
}

bool follows_call(const ElfView& elf, uint64_t address) {
    const uint32_t word = first_in(elf.bytes_at(address - 4)),
                   half = first_in(elf.bytes_at(address - 2));
    return address % 2 == 0 && ((!is_compressed(word) && flow_of(word) == Flow::call) ||
                                (is_compressed(half) && flow_of(half) == Flow::call));
}

// auipc t3, HIGH; ld t3, LOW(t3); jalr t1, t3; nop
std::vector<Stub> find_stubs(const ElfView& elf) {
    constexpr uint64_t stub_size = 16;
    std::vector<Stub> stubs;
    for (const Section* section : {elf.section(".plt"), elf.section(".iplt")}) {
        const Text text = section ? hooks.decoder.code_of(elf, *section) : Text();
        for_each_word({text.bytes, text.address}, [&](uint32_t word, uint64_t address) {
            const uint32_t load = word_in({text.bytes, text.address}, address + 4);
            if (auipc.matches(word) && ld.matches(load))
                stubs.push_back({address, address + stub_size,
                                 address + upper_immediate(word) + immediate(load)});
        });
    }
    return stubs;
}

Disassembly disassemble(const Text& text, unsigned) {
    InstructionSet set{
        .unit = 2, .size_of = [](uint32_t half) -> size_t { return is_compressed(half) ? 2 : 4; }};
#if CS_API_MAJOR >= 5
    set.arch = CS_ARCH_RISCV;
    set.mode = cs_mode(CS_MODE_RISCV64 | CS_MODE_RISCVC);
#endif
    Disassembly all = disassemble_as(set, {text.bytes, text.address, std::endian::little});
    // An encoding is written as one number, however many halves it has.
    for (InstructionText& each : all)
        if (!each.is_known)
            each = encoding_of(each.address, each.bytes, std::endian::little, each.bytes.size());
    return all;
}

} // namespace perfplug::riscv
