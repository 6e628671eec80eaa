// SPDX-License-Identifier: MIT
#include "common/symbols/binary.h"

#include <elfutils/libdwelf.h>

#include "common/base/text.h"
#include "common/symbols/decompress.h"
#include "common/symbols/elf-symbols.h"
#include "common/symbols/file-search.h"

namespace perfplug {

Binary::Binary(uint32_t id, ElfFile file, const std::string& name, FileSearch& search)
    : id_(id),
      search_(search),
      file_(std::move(file)),
      debug_file_(search.find_debug_file(file_, name)) {
    search.trace(fmt::format("{}: using {}{}", name, file_.path(),
                             debug_file_ ? " and " + debug_file_->path() : ""));
}

const ElfFile* Binary::file_with(std::string_view debug_section) const {
    for (const ElfFile* file : {&file_, debug_file()})
        if (file && has_debug_section(file->view(), debug_section)) return file;
    return nullptr;
}

// Left to itself, libdw would open whatever the link names, and not check its build id.
bool Binary::attach_shared_dwarf(Dwarf* dwarf, const ElfFile& file) {
    const char* link = nullptr;
    const void* id = nullptr;
    const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id);
    if (id_size <= 0) return true;
    shared_dwarf_file_ = search_.find_shared_dwarf(file, link, to_hex(bytes_of(id, id_size)));
    if (shared_dwarf_file_)
        shared_dwarf_.reset(
            dwarf_begin_elf((*shared_dwarf_file_)->handle(), DWARF_C_READ, nullptr));
    if (shared_dwarf_)
        dwarf_setalt(dwarf, shared_dwarf_.get());
    else
        search_.warn(
            fmt::format("{}: no source lines or inlined frames, since part of its DWARF "
                        "is in {}, which is missing or from another build",
                        file.path(), link));
    return shared_dwarf_ != nullptr;
}

Binary::DwarfHandle Binary::open_dwarf(const ElfFile& file) {
    DwarfHandle dwarf(dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr));
    if (!dwarf)
        search_.warn(
            fmt::format("{}: its DWARF can't be read ({})", file.path(), dwarf_errmsg(-1)));
    return dwarf;
}

Dwarf* Binary::dwarf() {
    if (!dwarf_) {
        const ElfFile* file = file_with("debug_info");
        dwarf_ = file ? open_dwarf(*file) : nullptr;
        if (*dwarf_ && !attach_shared_dwarf(dwarf_->get(), *file)) dwarf_ = nullptr;
    }
    return dwarf_->get();
}

Dwarf_CFI* Binary::debug_frame() {
    if (!debug_frame_) {
        debug_frame_ = nullptr; // stays null if refused
        if (const ElfFile* file = file_with("debug_frame")) {
            frame_dwarf_ = open_dwarf(*file);
            debug_frame_ = open_debug_frame(file->view(), frame_dwarf_.get());
        }
    }
    return *debug_frame_;
}

Dwarf_CFI* Binary::cfi(CfiSection section, uint64_t address) {
    try {
        if (section == CfiSection::debug_frame) return debug_frame();
        if (!eh_frame_) eh_frame_.emplace(file_.view());
        return eh_frame_->cfi_for(address);
    } catch (const Error& error) {
        search_.warn(fmt::format("{}: read without CFI, since {}; replace or rebuild the file",
                                 file_.path(), error.what()));
        return nullptr;
    }
}

const ElfFile* Binary::symtab_file() {
    for (const ElfFile* file : {debug_file(), &file()})
        if (file && has_symtab(file->view())) return file;
    // MiniDebugInfo: a packed ELF file with the functions that .dynsym lacks.
    if (const Section* packed = file_->section(".gnu_debugdata"); packed && !mini_debug_file_) {
        const std::string name = file_.path() + "'s .gnu_debugdata";
        try {
            mini_debug_file_ =
                ElfFile::from_memory(decompress(file_->contents(*packed), name), name);
        } catch (const Error& error) {
            search_.warn(error.what());
        }
    }
    return mini_debug_file_ ? &*mini_debug_file_ : nullptr;
}

const SymbolTable& Binary::symbols() {
    if (symbols_) return *symbols_;
    const SearchOptions& options = search_.options();
    const Arch* arch = options.arch_for ? options.arch_for(file_->machine()) : nullptr;
    std::vector<Stub> stubs;
    if (arch && arch->find_stubs && file_->type() != ET_REL) stubs = arch->find_stubs(file_.view());
    const ElfFile* symtab = symtab_file();
    return symbols_.emplace(
        read_elf_symbols({.loaded = file_.view(),
                          .symtab = symtab ? &symtab->view() : nullptr,
                          .stubs = stubs,
                          .spelling = options.demangle ? Spelling::demangled : Spelling::mangled}));
}

std::vector<SourceFunction> Binary::functions_at(uint64_t address) {
    // An object's DWARF means nothing until it is relocated.
    if (file_->type() == ET_REL || !dwarf()) return {};
    if (!sources_) sources_.emplace(dwarf());
    return sources_->functions_at(address);
}

} // namespace perfplug
