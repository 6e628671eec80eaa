// SPDX-License-Identifier: MIT
// Machine code as people read it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/elf/elf-file.h"
#include "common/machine/instruction.h"

namespace perfplug {

struct InstructionText {
    uint64_t address = 0;
    Bytes bytes; // never empty
    std::string text;
    bool is_known = true;             // else the text is only its encoding
    std::optional<uint64_t> target{}; // of a direct call, jump or branch

    bool is_data() const { return text.starts_with(".word"); }
};

// It covers each byte of the code once, in order.
using Disassembly = std::vector<InstructionText>;

// By an ELF file's e_machine. The code of one that we don't know is cut into words. The symbols
// are the file's, if there is one. It is defined in arch/.
Disassembly disassemble(uint16_t machine, const Text& text,
                        std::span<const ElfSymbol> symbols = {});

// One that nothing decodes, as ".inst 0x...". Each `unit` of bytes is a number in that order.
InstructionText encoding_of(uint64_t address, Bytes bytes, std::endian order, size_t unit);

// Constants between instructions, as ".word 0x...".
Disassembly data_words(const Text& text);

// Why some instructions are only encodings, and what shows them.
std::string explain_encodings(size_t count);

} // namespace perfplug
