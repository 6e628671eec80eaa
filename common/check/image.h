// SPDX-License-Identifier: MIT
// The file that is being checked, as one address space, whether it was linked or not.
#pragma once

#include <elfutils/libdw.h>

#include <elfutils/libdw.h>

#include "common/check/check-job.h"
#include "common/index/binary-index.h"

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
    // An object file is linked in place. `debug` is a separate debug file, or null.
    Image(const Arch& arch, const ElfView& elf, const ElfView* debug);
    Image(const Image&) = delete;

    const Arch& arch() const { return index_.arch(); }
    const BinaryIndex& index() const { return index_; }
    const ElfView& elf() const { return elf_; }
    bool is_relocatable() const { return elf_.type() == ET_REL; }
    bool is_kernel() const { return is_kernel_; }
    bool is_stripped() const { return is_stripped_; }
    bool names_its_compiler() const { return names_its_compiler_; }
    // Whether a runtime's own compiler made that code, whose frames its CFI doesn't describe.
    bool is_runtimes(uint64_t address) const {
        return index_.table() && index_.table()->function_at(address);
    }

    // These are sorted by address.
    const std::vector<Region>& regions() const { return regions_; }
    const std::vector<Import>& imports() const { return imports_; }
    const std::vector<uint64_t>& code_pointers() const { return code_pointers_; } // held in data

    const std::vector<ElfSymbol>& symbols() const { return symbols_; }
    const Region* region_at(uint64_t address) const;
    bool is_code(uint64_t address) const;
    Bytes bytes_at(uint64_t address) const; // to the end of the section
    std::optional<uint64_t> pointer_at(uint64_t address) const;
    std::string_view import_at(uint64_t address) const;

    Dwarf* dwarf(); // null if there is none

private:
    struct Pointer {
        uint64_t slot = 0, value = 0;
    };

    void find_regions();
    void link_object();
    void read_dynamic_relocations(const Section& table);
    void name_stubs();
    void prepare_debug_sections(std::string_view prefix);

    ElfView elf_;
    const ElfView& debug_; // elf_, unless there is a separate file
    bool is_kernel_, is_stripped_, names_its_compiler_;
    std::vector<Region> regions_;
    std::vector<ElfSymbol> symbols_;
    std::vector<Import> imports_;
    std::vector<Pointer> pointers_; // to code, that the dynamic linker will store
    std::vector<uint64_t> code_pointers_;
    std::optional<Handle<Dwarf, dwarf_end>> dwarf_;
    BinaryIndex index_;
};

// Such a kernel or module doesn't walk its own stacks by frame pointer.
inline bool uses_orc(const ElfView& elf) {
    return elf.section(".orc_unwind") != nullptr;
}

// Why no architecture could check this file, or nothing. Throws an Error if it is damaged.
std::string_view obstacle(const ElfView& elf);

} // namespace perfplug::check
