// SPDX-License-Identifier: MIT

#include "arch/arm/util/abi.h"
#include "common/disassembly/capstone.h"

namespace perfplug {
namespace {

std::string_view describe(Flow flow) {
    switch (flow) {
    case Flow::call: return "call";
    case Flow::jump: return "jump";
    case Flow::branch: return "branch";
    case Flow::returns:
    case Flow::maybe_returns: return "return";
    default: return "";
    }
}

// Where the text doesn't tell where an instruction goes, a comment does.
void add_flow(InstructionText& shown, const Instruction& decoded) {
    const std::string_view flow = describe(decoded.flow);
    if (flow.empty()) return;
    if (decoded.via == Via::direct) {
        shown.target = decoded.target;
        if (const std::string target = fmt::format("{:#x}", decoded.target);
            !shown.text.ends_with(target))
            shown.text += fmt::format(" # {} {}", flow, target);
    } else if (!shown.is_known) {
        shown.text += fmt::format(" # {}", flow);
    }
}

} // namespace

Disassembly disassemble(uint16_t machine, const Text& text, std::span<const ElfSymbol> symbols) {
    if (machine == EM_ARM) return arm::disassemble(text, symbols);
    const Arch* arch = arch_for(machine);
    const bool has_disassembler = arch && arch->decoder.disassemble;
    Disassembly all = has_disassembler ? arch->decoder.disassemble(text, arch->abi.word_size)
                                       : disassemble_as({}, text);
    std::vector<Instruction> decoded;
    if (arch) arch->decoder.decode(text, decoded);
    for (InstructionText& shown : all) {
        const auto same =
            std::ranges::lower_bound(decoded, shown.address, {}, &Instruction::address);
        if (same != decoded.end() && same->address == shown.address && !shown.is_data())
            add_flow(shown, *same);
    }
    return all;
}

} // namespace perfplug
