// SPDX-License-Identifier: MIT
#include <array>
#include <utility>

#include "arch/powerpc/util/hooks.h"
#include "arch/powerpc/util/opcodes.h"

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

} // namespace perfplug::powerpc
