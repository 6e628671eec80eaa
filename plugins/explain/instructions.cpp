// SPDX-License-Identifier: MIT
#include "plugins/explain/instructions.h"

#include "common/base/text.h"
#include "common/disassembly/disassembly.h"
#include "common/symbols/symbol-table.h"
#include "plugins/explain/lookup.h"

namespace perfplug {

NamingDisassembler::NamingDisassembler(ExplainedFile& file) : file_(file) {
    for (const ElfSymbol& symbol : file.code().functions().symbols())
        if (std::string_view& held = names_[symbol.value];
            held.empty() || is_better_name(symbol.name, held))
            held = symbol.name;
    if (file.is_object())
        for (const ElfSymbol& symbol : placed_symbols(file.code().elf()))
            if (symbol.section == SHN_UNDEF) names_.emplace(symbol.value, symbol.name);
}

// Empty if it has none.
std::string NamingDisassembler::name_of(uint64_t address) const {
    const BinaryIndex& code = file_.code();
    const Function* function = code.functions().at(address);
    if (function && function->is_stub()) return stub_name(code, *function);
    const uint64_t start = function ? function->start : address;
    const auto named = names_.find(start);
    if (named == names_.end() || named->second.empty()) return "";
    return demangle(named->second.data()) +
           (address == start ? "" : fmt::format("+{:#x}", address - start));
}

void NamingDisassembler::name_target(InstructionText& instruction, const Function& function) const {
    const uint64_t target = *instruction.target;
    const std::string name = function.contains(target)
                                 ? fmt::format("+{:#x}", target - function.start)
                                 : name_of(target);
    if (name.empty()) return;
    // An object's addresses are our own. The target is the text's last word.
    if (file_.is_object()) instruction.text.erase(instruction.text.rfind(' '));
    instruction.text += fmt::format(" <{}>", name);
}

Disassembly NamingDisassembler::of(const Function& function) const {
    const ElfView& elf = file_.code().elf();
    const Bytes bytes = elf.bytes_at(function.start);
    const size_t size = std::min<uint64_t>(function.end - function.start, bytes.size());
    Disassembly all = disassemble(elf.machine(), {bytes.first(size), function.start, elf.order()});
    for (InstructionText& instruction : all)
        if (instruction.target) name_target(instruction, function);
    return all;
}

} // namespace perfplug
