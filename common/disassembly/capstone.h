// SPDX-License-Identifier: MIT
// Capstone takes milliseconds to load, and every run loads every plugin. So it is not linked, but
// opened when first needed.
#pragma once

#include <capstone/capstone.h>

#include "common/disassembly/disassembly.h"

namespace perfplug {

struct InstructionSet {
    std::optional<cs_arch> arch{};        // empty if this Capstone lacks it
    cs_mode mode = CS_MODE_LITTLE_ENDIAN; // without the byte order
    size_t unit = 4;                      // of an encoding, in bytes
    // Of the instruction that starts with that unit, even if Capstone doesn't know it.
    size_t (*size_of)(uint32_t first_unit) = [](uint32_t) -> size_t { return 4; };
    // Whether Capstone would take the instruction that starts with that unit for another.
    bool (*is_misread)(uint32_t first_unit) = [](uint32_t) { return false; };
};

// What Capstone can't read is given as its encoding.
Disassembly disassemble_as(const InstructionSet& set, const Text& text);

} // namespace perfplug
