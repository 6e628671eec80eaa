// SPDX-License-Identifier: MIT
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/elf/elf-file.h"
#include "common/index/binary-index.h"
#include "common/machine/arch.h"
#include "common/symbols/source-index.h"
#include "common/symbols/split-dwarf.h"
#include "common/symbols/symbol-table.h"

namespace perfplug {

// An ELF file with all that is known of it. Each part is read when it is first asked for.
// Addresses are the file's own. Any thread may ask for its index and its symbols.
class Binary {
public:
    // `name` is the path under which it was recorded, and `search` must outlive it.
    Binary(uint32_t id, ElfFile file, const std::string& name, FileSearch& search);

    uint32_t id() const { return id_; }
    // How much it has counted against --max-memory.
    uint64_t charged() const { return charged_; }
    const ElfFile& file() const { return file_; }
    const ElfFile* debug_file() const { return debug_file_ ? &*debug_file_ : nullptr; }

    Dwarf* dwarf();
    // For other people's plugins. Null unless libdw can read all of it within the limits.
    Dwarf_CFI* libdw_eh_frame();
    Dwarf_CFI* libdw_debug_frame();
    // Null if its architecture is unknown.
    const BinaryIndex* index() const { return index_ ? &*index_ : nullptr; }
    // With the file's PLT stubs, if its architecture is known.
    const SymbolTable& symbols() const;
    // The file whose .symtab those come from, or null.
    const ElfFile* symtab_file() const;
    // Innermost first; all but the last were inlined, and each later one has the line of the call.
    // By DWARF, else by the table of the file's runtime; empty if neither covers the address.
    std::vector<SourceFunction> functions_at(uint64_t address);

private:
    using DwarfHandle = Handle<Dwarf, dwarf_end>;

    void charge(uint64_t size, const std::string& path) const;
    const ElfFile* file_with(std::string_view section) const;
    const ElfFile& readable_by_libdw(const ElfFile& file);
    DwarfHandle open_dwarf(const ElfFile& file);
    Cfi::Options cfi_options() const;
    bool passes(void (Cfi::*verify)() const) const;
    const FunctionTable* runtime_table() const;
    std::vector<SourceFunction> functions_by_dwarf(uint64_t address);
    bool attach_shared_dwarf(Dwarf* dwarf, const ElfFile& file);

    uint32_t id_;
    FileSearch& search_;
    mutable std::atomic<uint64_t> charged_ = 0;
    std::string name_;
    ElfFile file_;
    std::optional<ElfFile> debug_file_, shared_dwarf_file_;
    std::optional<BinaryIndex> index_;
    Once<std::optional<ElfFile>> mini_debug_file_;
    Once<std::unique_ptr<FunctionTable>> unindexed_table_;
    Once<SymbolTable> symbols_;
    std::map<const ElfFile*, std::optional<ElfFile>> unpacked_; // of those that libdw reads
    DwarfHandle shared_dwarf_;

    // Empty until tried; they may then hold null.
    std::optional<DwarfHandle> dwarf_;
    std::optional<DwarfHandle> frame_dwarf_;
    std::optional<Handle<Dwarf_CFI, dwarf_cfi_end>> eh_frame_;
    std::optional<SplitDwarf> split_dwarf_;
    std::optional<SourceIndex> sources_;
};

} // namespace perfplug
