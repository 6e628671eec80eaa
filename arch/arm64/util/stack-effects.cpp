// SPDX-License-Identifier: MIT
// What an instruction does to the registers and to the stack.
#include "arch/arm64/util/hooks.h"
#include "arch/arm64/util/opcodes.h"

namespace perfplug::arm64 {
namespace {

using Effect = StackEffect::Kind;

// In most fields the stack pointer's number means the zero register.
uint8_t data_register(unsigned field) {
    return field == sp ? StackEffect::other : field;
}

// A load or store of one register or a pair, at a constant distance from its base.
struct Access {
    enum class Indexing : uint8_t { none, before, after };

    int32_t offset = 0;
    Indexing indexing = Indexing::none;
    bool is_pair = false, is_of_x_registers = false;
};

Access::Indexing indexing_of(unsigned field) {
    return field == 1   ? Access::Indexing::after
           : field == 3 ? Access::Indexing::before
                        : Access::Indexing::none;
}

std::optional<Access> access_of(uint32_t word) {
    const unsigned size = bit_field(word, 30, 2);
    const bool is_vector = bit_field(word, 26, 1);
    if (pair_access.matches(word)) {
        const unsigned scale = is_vector ? 2 + size : 2 + size / 2;
        return Access{int32_t(sign_extended(bit_field(word, 15, 7), 7) * (1 << scale)),
                      indexing_of(bit_field(word, 23, 2)), true, !is_vector && size == 2};
    }
    const bool is_of_x = !is_vector && size == 3 && bit_field(word, 23, 1) == 0;
    if (scaled_access.matches(word))
        return Access{int32_t(immediate12(word) << size), Access::Indexing::none, false, is_of_x};
    if (unscaled_access.matches(word))
        return Access{int32_t(sign_extended(bit_field(word, 12, 9), 9)),
                      indexing_of(bit_field(word, 10, 2)), false, is_of_x};
    return std::nullopt;
}

void add_access(uint32_t word, Access access, std::vector<StackEffect>& effects) {
    const uint8_t address = base(word);
    const bool loads = bit_field(word, 22, 1) || signed_load.matches(word);
    const int32_t offset = access.indexing == Access::Indexing::after ? 0 : access.offset;
    const auto transfer = [&](unsigned field, int32_t at) {
        if (access.is_of_x_registers)
            effects.push_back(
                {loads ? Effect::load : Effect::store, data_register(field), address, at});
        else if (loads && !bit_field(word, 26, 1))
            effects.push_back({Effect::clobber, data_register(field)});
    };
    // The base may be one of the pair, and is then loaded last.
    const bool loads_base = access.is_pair && destination(word) == address;
    if (!loads_base) transfer(destination(word), offset);
    if (access.is_pair) transfer(second_of_pair(word), offset + int32_t{sizeof(uint64_t)});
    if (loads_base) transfer(destination(word), offset);
    if (access.indexing != Access::Indexing::none)
        effects.push_back({Effect::copy, address, address, access.offset});
}

} // namespace

void effects_of(uint32_t word, std::vector<StackEffect>& effects) {
    const uint8_t to = destination(word), plain_to = data_register(to);
    if (const std::optional<Access> access = access_of(word))
        return add_access(word, *access, effects);
    if (add_or_sub_immediate.matches(word)) {
        const auto amount = int32_t(immediate12(word) << 12 * bit_field(word, 22, 1));
        effects.push_back(
            {Effect::copy, to, uint8_t(base(word)), bit_field(word, 30, 1) ? -amount : amount});
    } else if (move_register.matches(word)) {
        const unsigned from = bit_field(word, 16, 5);
        effects.push_back(
            {from == sp ? Effect::clear : Effect::copy, plain_to, data_register(from)});
    } else if (move_zero.matches(word)) {
        effects.push_back({Effect::clear, plain_to});
    } else if (add_or_sub_extended.matches(word) || and_immediate.matches(word)) {
        effects.push_back({Effect::clobber, to});
    } else if (immediate_arithmetic.matches(word) || register_arithmetic.matches(word) ||
               integer_load.matches(word) || signed_load.matches(word)) {
        effects.push_back({Effect::clobber, plain_to});
    }
}

void stack_effects(Bytes code, std::vector<StackEffect>& effects) {
    effects_of(word_in({code}, 0), effects);
}

} // namespace perfplug::arm64
