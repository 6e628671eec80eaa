// SPDX-License-Identifier: MIT
#include "common/runtimes/cpython/loop-code.h"

#include <set>

#include "common/elf/cfi.h"

namespace perfplug::python {
namespace {

// With many a false one, since it takes any bytes for the start of an instruction.
std::set<uint64_t> far_jump_targets(uint16_t machine, Bytes code, uint64_t start) {
    std::set<uint64_t> targets;
    const auto word_at = [&](size_t at) { return load<int32_t>(&code[at], std::endian::little); };
    if (machine == EM_X86_64)
        for (size_t at = 2; at + 4 <= code.size(); ++at)
            if (code[at - 1] == 0xe9 ||
                (code[at - 2] == 0x0f && code[at - 1] >> 4 == 8)) // jmp, jcc
                targets.insert(start + at + 4 + word_at(at));
    if (machine == EM_AARCH64)
        for (size_t at = 0; at + 4 <= code.size(); at += 4)
            if (word_at(at) >> 26 == 5) // b
                targets.insert(start + at + (int32_t(uint32_t(word_at(at)) << 6) >> 4));
    return targets;
}

} // namespace

// In a stripped file, such a part shows as a function that the loop jumps into at many places.
void LoopCode::add_unnamed_parts(const ElfView& elf) {
    constexpr unsigned least_places = 8;
    const Part loop = parts_.front();
    const Bytes code = elf.bytes_at(loop.start);
    const Cfi cfi(elf, {});
    std::map<const FrameEntry*, unsigned> places;
    for (const uint64_t target : far_jump_targets(
             elf.machine(), code.first(std::min<uint64_t>(loop.size, code.size())), loop.start))
        if (const FrameEntry* entry = contains(target) ? nullptr : cfi.entry_at(target))
            if (++places[entry] == least_places)
                parts_.push_back({entry->start, entry->end - entry->start});
}

LoopCode::LoopCode(const ElfView& elf) {
    for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
        if (!parts_.empty()) break;
        for (const ElfSymbol& symbol : elf.symbols_in(type))
            if (symbol.size && symbol.name.substr(0, symbol.name.find('.')) == loop_name)
                parts_.push_back({symbol.value, symbol.size});
    }
    if (parts_.size() == 1) add_unnamed_parts(elf);
}

} // namespace perfplug::python
