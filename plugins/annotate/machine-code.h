// SPDX-License-Identifier: MIT
// Reads a function's code, for what samples don't tell: its other lines, and its instructions.
#pragma once

#include "common/plugin/index.h"
#include "common/symbols/symbol-table.h"
#include "plugins/annotate/listing.h"

namespace perfplug {

class MachineCode {
public:
    MachineCode(const Host& host, const perfplug_binary& binary);
    MachineCode(const MachineCode&) = delete;

    // Adds the lines that have code to those of the files that have samples.
    void mark_lines(const ListedCode& code, std::map<std::string, ListedFile>& files);

    // Adds all instructions of the function, and moves each cost to its instruction's start. Gives
    // how many of them are only encodings.
    size_t disassemble(ListedCode& code);

private:
    std::vector<Function> ranges_of(const ListedCode& code);
    const perfplug_symbol* source_at(const ListedCode& code, uint64_t address) const;
    std::string describe_target(std::optional<uint64_t> target, const Function& range) const;

    Host host_;
    ElfView elf_, debug_;
    const BinaryIndex* index_;
    SymbolTable symbols_;
    std::optional<std::vector<ElfSymbol>> raw_symbols_; // with those that mark ARM's Thumb code
};

} // namespace perfplug
