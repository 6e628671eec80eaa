// SPDX-License-Identifier: MIT
#include "common/runtimes/function-ranges.h"

#include "common/runtimes/loaded-runtime.h"

namespace perfplug {
namespace {

struct BranchInstruction {
    uint64_t size;
    int64_t distance; // from its start
    bool is_call;
};

std::optional<BranchInstruction> branch_in(Cursor code, uint16_t machine) {
    if (code.remaining() < 5) return std::nullopt;
    if (machine == EM_X86_64) {
        const uint8_t opcode = code.u8();
        if (opcode != 0xe8 && opcode != 0xe9) return std::nullopt;
        return BranchInstruction{5, 5 + int64_t{code.read<int32_t>()}, opcode == 0xe8};
    }
    const uint32_t instruction = code.u32(); // B or BL, with 26 bits of words
    if ((instruction & 0x7c000000) != 0x14000000) return std::nullopt;
    return BranchInstruction{4, int32_t(instruction << 6) >> 4, bool(instruction >> 31)};
}

} // namespace

// The cold part's entry is the next in the section, and begins with the frame made.
FunctionRanges::FunctionRanges(const Cfi& cfi, const FrameEntry& function)
    : start_(function.start), end_(function.end) {
    const FrameEntry* next = nullptr;
    for (const FrameEntry& entry : cfi.eh_frame().entries())
        if (entry.position > function.position && (!next || entry.position < next->position))
            next = &entry;
    if (!next) return;
    const std::optional<CfiRow> own = cfi.row_at(function.start), other = cfi.row_at(next->start);
    if (!own || !other || other->cfa().is(own->cfa().base, own->cfa().offset)) return;
    cold_start_ = next->start;
    cold_end_ = next->end;
}

const FrameEntry* function_named(const ElfView& elf, const Cfi& cfi, std::string_view name) {
    const std::optional<ElfSymbol> symbol = find_symbol(elf, name);
    return symbol ? cfi.entry_at(symbol->value) : nullptr;
}

std::vector<DirectBranch> branches_of(const ElfView& elf, const Cfi& cfi,
                                      const FrameEntry& function) {
    constexpr uint64_t longest = 256 << 10;
    const Bytes code = elf.bytes_at(function.start);
    const uint64_t size = std::min({function.end - function.start, uint64_t{code.size()}, longest});
    std::vector<DirectBranch> branches;
    for (uint64_t at = 0; at < size; at += elf.machine() == EM_X86_64 ? 1 : 4) {
        const auto branch = branch_in({code, elf.order(), at}, elf.machine());
        if (!branch) continue;
        const uint64_t address = function.start + at, target = address + branch->distance;
        if (const FrameEntry* entry = cfi.entry_at(target); entry && entry->start == target)
            branches.push_back({address + branch->size, entry, branch->is_call});
    }
    return branches;
}

bool follows_indirect_call(const ElfView& elf, uint64_t address) {
    constexpr size_t longest = 6;
    const Section* text = elf.section(".text");
    const Bytes code = elf.bytes_at(address - longest);
    if (!text || !text->contains(address) || code.size() < longest) return false;
    if (elf.machine() != EM_X86_64)
        return (load<uint32_t>(&code[2], elf.order()) & 0xfffffc1f) == 0xd63f0000; // BLR
    const uint8_t operand = code[5] & 0xf8;
    return (code[4] == 0xff && (operand == 0xd0 || operand == 0x10)) || // *%reg or *(%reg)
           (code[0] == 0xff && code[1] == 0x15);                        // *distance(%rip)
}

} // namespace perfplug
