// SPDX-License-Identifier: MIT
#include "common/symbols/binary.h"

#include <elfutils/libdwelf.h>

#include "common/base/text.h"
#include "common/symbols/decompress.h"
#include "common/symbols/elf-symbols.h"
#include "common/symbols/running-process.h"

namespace perfplug {
namespace {

// What libelf and we keep of any open file, and its bytes unless they are mapped.
uint64_t memory_of(const ElfFile& file) {
    constexpr uint64_t for_file = 2048, for_section = 512;
    return for_file + for_section * file->sections().size() + file.whole_file()->heap_size();
}

uint64_t memory_of_symbols(const ElfView& elf, uint32_t table_type) {
    const Section* table = elf.section_of_type(table_type);
    const size_t entry_size = elf.word_size() == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    return table ? table->header.sh_size / entry_size * (sizeof(Symbol) + sizeof(uint32_t)) : 0;
}

} // namespace

Binary::Binary(uint32_t id, ElfFile file, const std::string& name, FileSearch& search)
    : id_(id),
      search_(search),
      name_(without_deleted_suffix(name)),
      file_(std::move(file)),
      debug_file_(search.find_debug_file(file_, name)) {
    charge(memory_of(file_) + (debug_file_ ? memory_of(*debug_file_) : 0), file_.path());
    if (const Arch* arch = arch_for(file_->machine()))
        index_.emplace(*arch, file_.view(), cfi_options());
    search.trace(fmt::format("{}: using {}{}", name, file_.path(),
                             debug_file_ ? " and " + debug_file_->path() : ""));
}

void Binary::charge(uint64_t size, const std::string& path) const {
    search_.charge(size, path);
    charged_ += size;
}

const ElfFile* Binary::file_with(std::string_view section) const {
    for (const ElfFile* file : {&file_, debug_file()})
        if (file && debug_section(file->view(), section)) return file;
    return nullptr;
}

// Left to itself, libdw would open whatever the link names, and not check its build id.
bool Binary::attach_shared_dwarf(Dwarf* dwarf, const ElfFile& file) {
    const char* link = nullptr;
    const void* id = nullptr;
    const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id);
    if (id_size <= 0) return true;
    shared_dwarf_file_ = search_.find_shared_dwarf(file, link, to_hex(bytes_of(id, id_size)));
    if (shared_dwarf_file_) shared_dwarf_ = open_dwarf(*shared_dwarf_file_);
    if (shared_dwarf_)
        dwarf_setalt(dwarf, shared_dwarf_.get());
    else
        search_.warn(
            fmt::format("{}: no source lines or inlined frames, since part of its DWARF "
                        "is in {}, which is missing or from another build",
                        file.path(), link));
    return shared_dwarf_ != nullptr;
}

// libdw unpacks all that zlib compressed as soon as it opens a file. We do it in half the time, but
// in a copy of the file, which a large one is spared.
const ElfFile& Binary::readable_by_libdw(const ElfFile& file) {
    auto known = unpacked_.find(&file);
    if (known == unpacked_.end()) {
        constexpr size_t largest_copy = 16 << 20;
        const SectionKinds kinds =
            file->image().size() <= largest_copy ? SectionKinds::all : SectionKinds::zstd;
        std::optional<ElfFile> copy = search_.unpacked(file, kinds);
        charged_ += unpacked_size(file.view(), kinds); // as the search has
        const ElfFile& used = copy ? *copy : file;
        if (const uint64_t size = unpacked_size(used.view(), SectionKinds::all))
            charge(size - used->image().size(), file.path());
        known = unpacked_.emplace(&file, std::move(copy)).first;
    }
    return known->second ? *known->second : file;
}

Binary::DwarfHandle Binary::open_dwarf(const ElfFile& file) try {
    DwarfHandle dwarf(dwarf_begin_elf(readable_by_libdw(file)->handle(), DWARF_C_READ, nullptr));
    if (!dwarf) fail("{}: its DWARF can't be read ({})", file.path(), dwarf_errmsg(-1));
    return dwarf;
} catch (const Error& error) {
    search_.warn(error.what());
    return nullptr;
} catch (const OverMemoryLimit& error) { // names alone are better than no profile
    search_.warn(fmt::format("{} to have its DWARF read", error.what()));
    return nullptr;
}

Dwarf* Binary::dwarf() {
    if (!dwarf_) {
        const ElfFile* file = file_with("debug_info");
        dwarf_ = file ? open_dwarf(*file) : nullptr;
        if (*dwarf_ && !attach_shared_dwarf(dwarf_->get(), *file)) dwarf_ = nullptr;
    }
    return dwarf_->get();
}

Cfi::Options Binary::cfi_options() const {
    return {debug_file_ ? &debug_file_->view() : nullptr, [this](const Error& error) {
                search_.warn(fmt::format(
                    "{}: read without CFI in places, since {}; replace or rebuild the file",
                    file_.path(), error.what()));
            }};
}

bool Binary::passes(void (Cfi::*verify)() const) const try {
    (Cfi(file_.view(), {cfi_options().debug, [](const Error& error) { throw error; }}).*verify)();
    return true;
} catch (const Error& error) {
    cfi_options().on_damage(error);
    return false;
}

Dwarf_CFI* Binary::libdw_eh_frame() {
    if (!eh_frame_)
        eh_frame_.emplace(passes(&Cfi::verify_eh_frame) ? dwarf_getcfi_elf(file_->handle())
                                                        : nullptr);
    return eh_frame_->get();
}

Dwarf_CFI* Binary::libdw_debug_frame() {
    if (!frame_dwarf_) {
        const ElfFile* file = file_with("debug_frame");
        frame_dwarf_ = file && passes(&Cfi::verify_debug_frame) ? open_dwarf(*file) : nullptr;
    }
    return dwarf_getcfi(frame_dwarf_->get());
}

const ElfFile* Binary::symtab_file() const {
    for (const ElfFile* file : {debug_file(), &file()})
        if (file && has_symtab(file->view())) return file;
    // MiniDebugInfo: a packed ELF file with the functions that .dynsym lacks.
    const std::optional<ElfFile>& mini = mini_debug_file_.get([&]() -> std::optional<ElfFile> {
        const Section* packed = file_->section(".gnu_debugdata");
        if (!packed) return std::nullopt;
        const std::string name = file_.path() + "'s .gnu_debugdata";
        try {
            ElfFile file =
                ElfFile::from_memory(decompress(file_->stored_bytes(*packed), name), name);
            charge(memory_of(file), name);
            return file;
        } catch (const Error& error) {
            search_.warn(error.what());
            return std::nullopt;
        }
    });
    return mini ? &*mini : nullptr;
}

const FunctionTable* Binary::runtime_table() const {
    return index_ ? index_->table()
                  : unindexed_table_.get([&] { return read_function_table(file_.view()); }).get();
}

const SymbolTable& Binary::symbols() const {
    return symbols_.get([&] {
        const ElfFile* symtab = symtab_file();
        charge(memory_of_symbols(file_.view(), SHT_DYNSYM) +
                   (symtab ? memory_of_symbols(symtab->view(), SHT_SYMTAB) : 0),
               file_.path());
        return read_elf_symbols(
            {.loaded = file_.view(),
             .symtab = symtab ? &symtab->view() : nullptr,
             .runtime_table = symtab ? nullptr : runtime_table(),
             .index = index(),
             .spelling = search_.options().demangle ? Spelling::demangled : Spelling::mangled});
    });
}

std::vector<SourceFunction> Binary::functions_at(uint64_t address) {
    std::vector<SourceFunction> functions = functions_by_dwarf(address);
    if (functions.empty() && runtime_table())
        for (const TabledSource& source : runtime_table()->source_at(address))
            functions.push_back(
                {source.function.data(), source.line ? source.file.data() : nullptr, source.line});
    return functions;
}

std::vector<SourceFunction> Binary::functions_by_dwarf(uint64_t address) {
    // An object's DWARF means nothing until it is relocated.
    if (file_->type() == ET_REL || !dwarf()) return {};
    if (!sources_) {
        std::vector<std::string> paths = {file_.path()};
        if (debug_file_) paths.push_back(debug_file_->path());
        split_dwarf_.emplace(search_, name_, std::move(paths));
        sources_.emplace(dwarf(), *split_dwarf_,
                         [this](uint64_t size) { charge(size, file_.path()); });
    }
    return sources_->functions_at(address);
}

} // namespace perfplug
