// SPDX-License-Identifier: MIT
#include "arch/disassembler-list.h"

#include "arch/arch-list.h"
#include "arch/arm/util/disassemble.h"
#include "arch/arm64/util/disassemble.h"
#include "arch/powerpc/util/disassemble.h"
#include "arch/riscv/util/disassemble.h"
#include "arch/s390/util/disassemble.h"
#include "arch/x86/util/disassemble.h"
#include "common/base/text.h"
#include "common/disassembly/capstone.h"

namespace perfplug {
namespace {

Disassembly without_targets(uint16_t machine, const Text& text,
                            std::span<const ElfSymbol> symbols) {
    switch (machine) {
    case EM_386: return x86::disassemble(text, sizeof(uint32_t));
    case EM_AARCH64: return arm64::disassemble(text);
    case EM_ARM: return arm::disassemble(text, symbols);
    case EM_PPC: return powerpc::disassemble(text, sizeof(uint32_t));
    case EM_PPC64: return powerpc::disassemble(text, sizeof(uint64_t));
    case EM_RISCV: return riscv::disassemble(text);
    case EM_S390: return s390::disassemble(text);
    case EM_X86_64: return x86::disassemble(text, sizeof(uint64_t));
    default: return disassemble_as({}, text);
    }
}

std::string_view describe(Instruction::Flow flow) {
    switch (flow) {
    case Instruction::Flow::call: return "call";
    case Instruction::Flow::jump: return "jump";
    case Instruction::Flow::branch: return "branch";
    case Instruction::Flow::returns:
    case Instruction::Flow::maybe_returns: return "return";
    default: return "";
    }
}

// Where the text doesn't tell where an instruction goes, a comment does.
void add_flow(InstructionText& shown, const Instruction& decoded) {
    const std::string_view flow = describe(decoded.flow);
    if (flow.empty()) return;
    if (decoded.via == Instruction::Via::direct) {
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
    Disassembly all = without_targets(machine, text, symbols);
    std::vector<Instruction> decoded;
    if (const Arch* arch = arch_for(machine)) arch->decoder.decode(text, decoded);
    for (InstructionText& shown : all) {
        const auto same =
            std::ranges::lower_bound(decoded, shown.address, {}, &Instruction::address);
        if (same != decoded.end() && same->address == shown.address && !shown.is_data())
            add_flow(shown, *same);
    }
    return all;
}

} // namespace perfplug
