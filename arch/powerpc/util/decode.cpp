// SPDX-License-Identifier: MIT
#include <array>
#include <utility>

#include "arch/powerpc/util/hooks.h"
#include "arch/powerpc/util/opcodes.h"
#include "common/disassembly/capstone.h"

namespace perfplug::powerpc {
namespace {

class PowerpcDecoder {
public:
    explicit PowerpcDecoder(uint64_t toc) : toc_(toc) {}

    Instruction next(uint32_t word, uint64_t address) {
        Instruction result{.address = address, .size = 4};
        const Flow branching = is_call(word)            ? Flow::call
                               : is_unconditional(word) ? Flow::jump
                                                        : Flow::branch;
        if (b.matches(word) || (bc.matches(word) && word != get_own_address)) {
            result.flow = branching;
            result.via = Via::direct;
            result.target = address + sign_extended(word & ~3U, b.matches(word) ? 26 : 16);
        } else if (bclr.matches(word) && !links(word)) {
            result.flow = is_unconditional(word) ? Flow::returns : Flow::maybe_returns;
        } else if (bclr.matches(word) || bcctr.matches(word)) {
            result.flow = branching;
            result.via = !links(word) && counter_is_sum_ ? Via::table : Via::pointer;
        } else if (trap.matches(word)) {
            result.flow = Flow::stops;
        } else {
            result.target = address_taken(word, address);
        }
        // A switch jumps to the sum of a table's address and entry.
        if (mtctr.matches(word))
            counter_is_sum_ = destination(word) == std::exchange(last_sum_, r1);
        if (add.matches(word)) last_sum_ = destination(word);
        previous_ = word;
        return result;
    }

private:
    // addis from r2, or from nothing in 32-bit code, and then addi; or Power10's pla.
    uint64_t address_taken(uint32_t word, uint64_t address) {
        if (addis.matches(word) && (base(word) == r2 || base(word) == r0))
            highs_[destination(word)] = (base(word) == r2 ? toc_ : 0) + high_immediate(word);
        if (!addi.matches(word)) return 0;
        if (pla_prefix.matches(previous_)) return address - 4 + prefixed_immediate(previous_, word);
        const uint64_t high = base(word) == r2 ? toc_ : highs_[base(word)];
        return high ? high + immediate(word) : 0;
    }

    uint64_t toc_;
    std::array<uint64_t, 32> highs_{}; // what addis last put in each register
    uint32_t previous_ = 0;
    unsigned last_sum_ = r1;
    bool counter_is_sum_ = false;
};

constexpr unsigned primary_opcode(uint32_t word) {
    return bit_field(word, 26, 6);
}

// One of Power10's prefixes and the next word are one instruction.
size_t size_of(uint32_t word) {
    return primary_opcode(word) == 1 ? 8 : 4;
}

// Capstone takes a bc that always branches, as does the one that finds its own address, for bdnz.
bool is_misread(uint32_t word) {
    constexpr Opcode bc_always{0x42800000, 0xfe800000};
    return bc_always.matches(word);
}

// Compilers end a function with a traceback table, whose first word is 0.
size_t size_without_traceback(const Text& text) {
    constexpr size_t table_size = 12;
    const size_t size = text.bytes.size();
    const bool has_table =
        size > table_size && word_in(text, text.address + size - table_size) == 0;
    return has_table ? size - table_size : size;
}

} // namespace

void decode(const Text& text, std::vector<Instruction>& instructions) {
    PowerpcDecoder decoder(text.global_pointer);
    for_each_word(text, [&](uint32_t word, uint64_t address) {
        instructions.push_back(decoder.next(word, address));
    });
}

bool follows_call(const ElfView& elf, uint64_t address) {
    return address % 4 == 0 && is_call(word_in({elf.bytes_at(address - 4), 0, elf.order()}, 0));
}

Disassembly disassemble(const Text& text, unsigned word_size) {
    const InstructionSet set{.arch = CS_ARCH_PPC,
                             .mode = word_size == sizeof(uint64_t) ? CS_MODE_64 : CS_MODE_32,
                             .size_of = size_of,
                             .is_misread = is_misread};
    const size_t size = size_without_traceback(text);
    Disassembly all = disassemble_as(set, {text.bytes.first(size), text.address, text.order});
    std::ranges::move(data_words({text.bytes.subspan(size), text.address + size, text.order}),
                      std::back_inserter(all));
    return all;
}

} // namespace perfplug::powerpc
