// SPDX-License-Identifier: MIT
#include "plugins/bpf/instructions.h"

#include "common/disassembly/disassembly.h"

namespace perfplug::bpf {
namespace {

// An instruction starts at each line, so none is read across one.
Bytes code_before_next_line(const Subprogram& function, uint64_t offset) {
    const uint64_t address = function.address + offset;
    const auto next = std::ranges::upper_bound(function.lines, address, {}, &SourceLine::address);
    const Bytes rest = function.code.subspan(offset);
    return next == function.lines.end() ? rest : rest.first(next->address - address);
}

} // namespace

std::vector<ProgramInstruction> instructions_of(const ListedFunction& function,
                                                const ProgramListing& listing) {
    std::vector<ProgramInstruction> instructions;
    if (!function.details) return instructions;
    auto sampled = function.by_address.begin();
    for (size_t offset = 0; offset < function.details->code.size();) {
        const Text line{code_before_next_line(*function.details, offset), function.address + offset,
                        listing.order};
        for (const InstructionText& shown : disassemble(listing.machine, line)) {
            const uint64_t end = shown.address + shown.bytes.size();
            Count count;
            for (; sampled != function.by_address.end() && sampled->first < end; ++sampled)
                count += sampled->second;
            instructions.push_back({shown.address, shown.bytes, shown.is_known ? shown.text : "",
                                    function.line_at(shown.address), count});
        }
        offset += line.bytes.size();
    }
    return instructions;
}

} // namespace perfplug::bpf
