// SPDX-License-Identifier: MIT
#include <array>

#include "arch/arm64/util/hooks.h"
#include "arch/arm64/util/opcodes.h"
#include "common/disassembly/capstone.h"

namespace perfplug::arm64 {
namespace {

FramePointer effect_on_x29(uint32_t word) {
    const bool is_pair = ldp.matches(word);
    if (destination(word) != x29 && !(is_pair && second_of_pair(word) == x29))
        return FramePointer::kept;
    if (add_immediate.matches(word) && base(word) == sp) return FramePointer::set_up;
    if ((is_pair || ldr_indexed.matches(word)) && base(word) == sp) return FramePointer::restored;
    const bool writes = immediate_arithmetic.matches(word) || register_arithmetic.matches(word) ||
                        integer_load.matches(word) || signed_load.matches(word);
    return writes ? FramePointer::overwritten : FramePointer::kept;
}

class Arm64Decoder {
public:
    Instruction next(uint32_t word, uint64_t address) {
        Instruction result{.address = address,
                           .size = 4,
                           .is_padding = word == 0 || nop.matches(word),
                           .is_invalid = word == 0};
        const auto go = [&](Flow flow, unsigned lowest, unsigned bits) {
            result.flow = flow;
            result.via = Via::direct;
            result.target = address + 4 * sign_extended(bit_field(word, lowest, bits), bits);
        };
        if (bl.matches(word) || b.matches(word)) {
            go(bl.matches(word) ? Flow::call : Flow::jump, 0, 26);
        } else if (b_cond.matches(word) || cbz.matches(word)) {
            go(Flow::branch, 5, 19);
        } else if (tbz.matches(word)) {
            go(Flow::branch, 5, 14);
        } else if (blr.matches(word) || br.matches(word)) {
            result.flow = blr.matches(word) ? Flow::call : Flow::jump;
            // A switch jumps to the sum of a label and a table's entry.
            result.via = br.matches(word) && base(word) == last_sum_ ? Via::table : Via::pointer;
        } else if (ret.matches(word) || brk.matches(word)) {
            result.flow = ret.matches(word) ? Flow::returns : Flow::stops;
        } else {
            result.frame_pointer = effect_on_x29(word);
            result.target = address_taken(word, address);
        }
        last_sum_ = add_register.matches(word) ? destination(word) : sp;
        return result;
    }

private:
    uint64_t address_taken(uint32_t word, uint64_t address) {
        if (adr.matches(word)) return address_by(word, address);
        if (adrp.matches(word)) pages_[destination(word)] = address_by(word, address);
        return add_immediate.matches(word) && pages_[base(word)]
                   ? pages_[base(word)] + immediate12(word)
                   : 0;
    }

    std::array<uint64_t, 32> pages_{}; // what adrp last put in each register
    unsigned last_sum_ = sp;
};

} // namespace

void decode(const Text& text, std::vector<Instruction>& instructions) {
    Arm64Decoder decoder;
    for_each_word({text.bytes, text.address}, [&](uint32_t word, uint64_t address) {
        instructions.push_back(decoder.next(word, address));
    });
}

uint64_t after_tests(const Text& text, bool is_zero) {
    constexpr Opcode cmp_x0_with_zero{0x7100001f, 0x7fffffff};
    // A bit for each condition code that holds after that.
    constexpr uint16_t hold_for_zero = 0b1110'0110'1010'0101,
                       hold_for_positive = 0b1101'0101'1010'0110;
    bool is_compared = false;
    for (uint64_t address = text.address;; address += 4) {
        const uint32_t word = word_in({text.bytes, text.address}, address);
        bool is_taken = false;
        if (cmp_x0_with_zero.matches(word))
            is_compared = true;
        else if (is_compared && b_cond.matches(word))
            is_taken = (is_zero ? hold_for_zero : hold_for_positive) >> bit_field(word, 0, 4) & 1;
        else if (cbz.matches(word) && destination(word) == 0)
            is_taken = is_zero != bool(bit_field(word, 24, 1));
        else
            return address;
        if (is_taken) return Arm64Decoder().next(word, address).target;
    }
}

bool follows_call(const ElfView& elf, uint64_t address) {
    const uint32_t word = word_in({elf.bytes_at(address - 4)}, 0);
    return address % 4 == 0 && (bl.matches(word) || blr.matches(word));
}

Disassembly disassemble(const Text& text, unsigned) {
    return disassemble_as({.arch = CS_ARCH_ARM64}, {text.bytes, text.address, std::endian::little});
}

// [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716]; br x17
std::vector<Stub> find_stubs(const ElfView& elf) {
    constexpr uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
    constexpr uint32_t push_x16_x30 = 0xa9bf7bf0; // starts the entry that calls the dynamic linker
    constexpr uint64_t longest_stub = 20;         // from its adrp on
    std::vector<Stub> stubs;
    for (const Section& section : elf.sections()) {
        if (!is_plt(section)) continue;
        const Text text{elf.contents(section), section.header.sh_addr};
        for_each_word(text, [&](uint32_t word, uint64_t address) {
            const uint32_t before = word_in(text, address - 4), load = word_in(text, address + 4);
            if (!adrp.matches(word) || !ldr_immediate.matches(load) || before == push_x16_x30)
                return;
            uint64_t end = address + 4;
            while (end < address + longest_stub && word_in(text, end - 4) != br_x17) end += 4;
            stubs.push_back({before == bti_c ? address - 4 : address, end,
                             address_by(word, address) + 8 * immediate12(load)});
        });
    }
    return stubs;
}

} // namespace perfplug::arm64
