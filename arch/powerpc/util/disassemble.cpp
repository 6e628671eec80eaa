// SPDX-License-Identifier: MIT
#include "arch/powerpc/util/hooks.h"
#include "common/disassembly/capstone.h"

namespace perfplug::powerpc {
namespace {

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
