// SPDX-License-Identifier: MIT
// What a 64-bit instruction does to the registers and to the stack. Only `check` asks.
#include "arch/powerpc/util/hooks.h"
#include "arch/powerpc/util/opcodes.h"

namespace perfplug::powerpc {
namespace {

using Effect = StackEffect::Kind;

constexpr Opcode mflr{0x7c0802a6, 0xfc1fffff}, mtlr{0x7c0803a6, 0xfc1fffff},
    bitwise_or{0x7c000378, 0xfc0007fe};

// The register that any other arithmetic or load writes.
uint8_t result_of(uint32_t word) {
    // A bit for each primary opcode, and under opcode 31 for the low five bits of the extended one.
    constexpr uint64_t to_first = 0x0400'0f0f'0000'f180, to_second = 0x7fb0'0000;
    constexpr uint32_t extended = 31, extended_to_first = 0x8f00, extended_to_second = 0x1d00'0000;
    constexpr Opcode indexed_load{0x7c000028, 0xfc000538}, cache_hint{0x7c00002c, 0xfc00003e};
    if (cache_hint.matches(word)) return StackEffect::other;
    const uint32_t primary = bit_field(word, 26, 6), low = bit_field(word, 1, 5);
    if (primary == extended ? extended_to_first >> low & 1 || indexed_load.matches(word)
                            : to_first >> primary & 1)
        return destination(word);
    const bool is_logical =
        primary == extended ? extended_to_second >> low & 1 : to_second >> primary & 1;
    return is_logical ? base(word) : StackEffect::other;
}

} // namespace

void effects_of(uint32_t word, std::vector<StackEffect>& effects) {
    constexpr uint8_t link = StackEffect::link, other = StackEffect::other;
    constexpr uint32_t nop = 0x60000000;
    // `or` and the stores have their source where others have their destination.
    const uint8_t first = destination(word), second = base(word);
    const uint8_t address = second == r0 ? other : second; // r0 reads as zero there
    const auto offset = int32_t(immediate(addi.matches(word) ? word : word & ~3U));
    if (mflr.matches(word)) {
        effects.push_back({Effect::copy, first, link});
    } else if (mtlr.matches(word)) {
        effects.push_back({Effect::copy, link, first});
    } else if (word == get_own_address) {
        effects.push_back({Effect::clobber, link});
    } else if (bitwise_or.matches(word) && first == bit_field(word, 11, 5)) {
        effects.push_back({Effect::copy, second, first});
    } else if (addi.matches(word) || ld.matches(word)) {
        effects.push_back(
            {addi.matches(word) ? Effect::copy : Effect::load, first, address, offset});
    } else if (store_word.matches(word) || stdu.matches(word)) {
        // Other stores can seem to hit the back chain, on a path that leaves a loop too late.
        if (first == r1 || second == r1 || offset >= link_register_slot)
            effects.push_back({Effect::store, first, address, offset});
        if (stdu.matches(word)) effects.push_back({Effect::copy, second, second, offset});
    } else if (stdux.matches(word)) {
        effects.push_back({Effect::copy, other, first});
        effects.push_back({Effect::clobber, second});
        effects.push_back({Effect::store, other, second});
    } else if (word != nop) {
        effects.push_back({Effect::clobber, result_of(word)});
    }
}

} // namespace perfplug::powerpc
