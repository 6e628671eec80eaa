// SPDX-License-Identifier: MIT
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string>
#include <vector>

#include "common/code/arch.h"
#include "common/elf/cfi.h"
#include "common/elf/elf-file.h"
#include "common/symbols/symbol-table.h"

namespace perfplug {

// A function at an address, by DWARF. Strings last as long as the Binary; null where unknown.
struct SourceFunction {
    const char* linkage_name = nullptr; // or its plain name
    const char* file = nullptr;
    uint32_t line = 0;
};

// An ELF file with all that is known of it. Each part is read when it is first asked for.
// Addresses are the file's own.
class Binary {
public:
    uint32_t id() const;
    const ElfFile& file() const;
    const ElfFile* debug_file() const;

    Dwarf* dwarf();
    Dwarf_CFI* cfi(CfiSection section);
    // With the file's PLT stubs, if its architecture is known.
    const SymbolTable& symbols();
    // Innermost first; all but the last were inlined, and each later one has the line of the call.
    // Empty without DWARF for the address.
    std::vector<SourceFunction> functions_at(uint64_t address);
};

} // namespace perfplug
