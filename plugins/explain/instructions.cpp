// SPDX-License-Identifier: MIT
#include "plugins/explain/instructions.h"

#include "common/symbols/symbol-table.h"
#include "plugins/explain/lookup.h"

namespace perfplug {

namespace {

// Of the function or import at an address, or empty.
std::string name_at(const BinaryIndex& code, const std::map<uint64_t, std::string_view>& names,
                    uint64_t address) {
    const Function* function = code.functions().at(address);
    if (function && function->is_stub()) return stub_name(code, *function);
    const uint64_t start = function ? function->start : address;
    const auto named = names.find(start);
    if (named == names.end() || named->second.empty()) return "";
    return demangle(named->second.data()) +
           (address == start ? "" : fmt::format("+{:#x}", address - start));
}

} // namespace

Disassembly disassemble_with_names(ExplainedFile& file, const Function& function) {
    const ElfView& elf = file.code().elf();
    std::map<uint64_t, std::string_view> names;
    for (const ElfSymbol& symbol : file.code().functions().symbols())
        if (std::string_view& held = names[symbol.value];
            held.empty() || is_better_name(symbol.name, held))
            held = symbol.name;
    if (file.is_object())
        for (const ElfSymbol& symbol : placed_symbols(elf))
            if (symbol.section == SHN_UNDEF) names.emplace(symbol.value, symbol.name);

    const Bytes bytes = elf.bytes_at(function.start);
    const size_t size = std::min<uint64_t>(function.end - function.start, bytes.size());
    Disassembly all = disassemble(elf.machine(), {bytes.first(size), function.start, elf.order()});
    for (InstructionText& instruction : all) {
        if (!instruction.target) continue;
        const std::string name = function.contains(*instruction.target)
                                     ? fmt::format("+{:#x}", *instruction.target - function.start)
                                     : name_at(file.code(), names, *instruction.target);
        if (name.empty()) continue;
        // An object's addresses are our own. The target is the text's last word.
        if (file.is_object()) instruction.text.erase(instruction.text.rfind(' '));
        instruction.text += fmt::format(" <{}>", name);
    }
    return all;
}

} // namespace perfplug
