// SPDX-License-Identifier: MIT
// The file that is being checked, as one address space, whether it was linked or not.
#pragma once

#include <elfutils/libdw.h>

#include <elfutils/libdw.h>

#include "common/check/check-job.h"
#include "common/elf/cfi.h"
#include "common/runtimes/function-table.h"

namespace perfplug::check {

// A section's bytes at their address.
struct Region {
    uint64_t start = 0;
    Bytes bytes;
    const Section* section = nullptr;

    uint64_t end() const { return start + bytes.size(); }
};

// Where code goes to reach a function of another file: an undefined symbol, a GOT slot or a stub.
struct Import {
    uint64_t address = 0;
    std::string_view name;
};

// Its const methods may be called from any thread, except those of elf().
class Image {
public:
    explicit Image(const CheckJob& job);
    Image(const Image&) = delete;
    Image& operator=(const Image&) = delete;

    const Arch& arch() const { return arch_; }
    const ElfView& elf() const { return elf_; }
    bool is_relocatable() const { return elf_.type() == ET_REL; }
    bool is_kernel() const { return is_kernel_; }
    bool is_stripped() const { return is_stripped_; }
    bool names_its_compiler() const { return names_its_compiler_; }
    bool is_go(uint64_t address) const { return address >= go_start_ && address < go_end_; }
    FunctionRole role_at(uint64_t address) const {
        return go_table_ ? go_table_->role_at(address) : FunctionRole::ordinary;
    }
    // Go's prologues call before they set up a frame, and only a name tells that call from others.
    bool is_nameless_go() const { return has_go_ && is_stripped_ && go_end_ == 0; }

    // These are sorted by address.
    const std::vector<Region>& regions() const { return regions_; }
    const std::vector<Import>& imports() const { return imports_; }
    const std::vector<uint64_t>& code_pointers() const { return code_pointers_; } // held in data

    const std::vector<ElfSymbol>& symbols() const { return symbols_; }
    const Region* region_at(uint64_t address) const;
    bool is_code(uint64_t address) const;
    bool holds_descriptors(const Region& region) const {
        return !arch_.abi.descriptor_section.empty() &&
               region.section->name == arch_.abi.descriptor_section;
    }
    Bytes bytes_at(uint64_t address) const; // to the end of the section
    std::optional<uint64_t> pointer_at(uint64_t address) const;
    std::string_view import_at(uint64_t address) const;

    std::vector<FrameEntry> frame_entries();
    const Cfi& cfi() const { return cfi_; }
    Dwarf* dwarf(); // null if there is none

private:
    struct Pointer {
        uint64_t slot = 0, value = 0;
    };

    void find_regions();
    void link_object();
    void read_dynamic_relocations(const Section& table);
    void read_go_table();
    void name_stubs();
    void prepare_debug_sections(std::string_view prefix);

    const Arch& arch_;
    ElfView elf_;
    const ElfView& debug_; // elf_, unless there is a separate file
    bool is_kernel_, is_stripped_, names_its_compiler_, has_go_;
    std::unique_ptr<FunctionTable> go_table_;
    uint64_t go_start_ = 0, go_end_ = 0;
    std::vector<Region> regions_;
    std::vector<ElfSymbol> symbols_;
    std::vector<Import> imports_;
    std::vector<Pointer> pointers_; // to code, that the dynamic linker will store
    std::vector<uint64_t> code_pointers_;
    std::optional<Handle<Dwarf, dwarf_end>> dwarf_;
    Cfi cfi_;
};

// Such a kernel or module doesn't walk its own stacks by frame pointer.
inline bool uses_orc(const ElfView& elf) {
    return elf.section(".orc_unwind") != nullptr;
}

// Why no architecture could check this file, or nothing. Throws an Error if it is damaged.
std::string_view obstacle(const ElfView& elf);

} // namespace perfplug::check
