// SPDX-License-Identifier: MIT
#include "plugins/bpf/instructions.h"

#include "arch/arch-list.h"

namespace perfplug::bpf {
namespace {

// An instruction starts at each line, so none is read across one.
Bytes code_before_next_line(const Subprogram& function, uint64_t offset) {
    const uint64_t address = function.address + offset;
    const auto next = std::ranges::upper_bound(function.lines, address, {}, &SourceLine::address);
    const Bytes rest = function.code.subspan(offset);
    return next == function.lines.end() ? rest : rest.first(next->address - address);
}

// Code that we can't decode is shown in rows of a few bytes.
size_t first_length(const Arch* arch, Bytes code, uint64_t address) {
    constexpr size_t row = 4, longest = 16;
    std::vector<Instruction> decoded;
    if (arch) arch->decode({code.first(std::min(longest, code.size())), address}, decoded);
    return decoded.empty() ? std::min(row, code.size()) : decoded.front().size;
}

} // namespace

std::vector<ListedInstruction> instructions_of(const ListedFunction& function, uint16_t machine) {
    std::vector<ListedInstruction> instructions;
    if (!function.details) return instructions;
    const Arch* arch = arch_for(machine);
    auto sampled = function.by_address.begin();
    for (size_t offset = 0, length = 0; offset < function.details->code.size(); offset += length) {
        const uint64_t address = function.address + offset;
        const Bytes code = code_before_next_line(*function.details, offset);
        length = first_length(arch, code, address);
        std::string text =
            arch && arch->disassemble ? arch->disassemble(code, address, length) : "";
        Count count;
        for (; sampled != function.by_address.end() && sampled->first < address + length; ++sampled)
            count += sampled->second;
        instructions.push_back(
            {address, code.first(length), std::move(text), function.line_at(address), count});
    }
    return instructions;
}

} // namespace perfplug::bpf
