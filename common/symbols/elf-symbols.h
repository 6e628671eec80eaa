// SPDX-License-Identifier: MIT
#pragma once

#include "common/elf/elf-file.h"
#include "common/index/binary-index.h"
#include "common/runtimes/function-table.h"
#include "common/symbols/symbol-table.h"

namespace perfplug {

struct SymbolSources {
    const ElfView& loaded;                        // the file with the code, and with .dynsym if any
    const ElfView* symtab = nullptr;              // the file whose .symtab to take
    const FunctionTable* runtime_table = nullptr; // for a file without .symtab
    const BinaryIndex* index = nullptr;           // for stubs, which are called NAME@plt
    Spelling spelling = Spelling::demangled;
};

// The names of a linked file. Those of an object, such as a kernel module, are offsets in .text.
SymbolTable read_elf_symbols(const SymbolSources& sources);

} // namespace perfplug
