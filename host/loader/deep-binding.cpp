// SPDX-License-Identifier: MIT
#include "host/loader/deep-binding.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace perfplug {

#ifdef RTLD_DEEPBIND
namespace {

// A library as the dynamic linker has laid it out.
class LoadedLibrary {
public:
    explicit LoadedLibrary(const dl_phdr_info& info)
        : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

    bool operator==(const LoadedLibrary& other) const {
        return segments_.data() == other.segments_.data();
    }

    // `scope` is the handle whose libraries this one was bound to.
    void rebind_unwinder(void* scope) const {
        const size_t plt_entry = tag(DT_PLTREL) == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
        rebind_table(scope, DT_JMPREL, tag(DT_PLTRELSZ), plt_entry);
        rebind_table(scope, DT_RELA, tag(DT_RELASZ), sizeof(ElfW(Rela)));
        rebind_table(scope, DT_REL, tag(DT_RELSZ), sizeof(ElfW(Rel)));
    }

private:
    template <class T>
    T* at(uintptr_t offset) const {
        return reinterpret_cast<T*>(base_ + offset); // NOLINT(performance-no-int-to-ptr)
    }

    ElfW(Phdr) segment(uint32_t type) const {
        const auto found = std::ranges::find(segments_, type, &ElfW(Phdr)::p_type);
        return found == segments_.end() ? ElfW(Phdr){} : *found;
    }

    uintptr_t tag(int wanted) const {
        for (const auto* entry = at<const ElfW(Dyn)>(segment(PT_DYNAMIC).p_vaddr);
             entry->d_tag != DT_NULL; ++entry)
            if (entry->d_tag == wanted) return entry->d_un.d_val;
        return 0;
    }

    // The dynamic linker makes these addresses absolute on most architectures, but not on all.
    uintptr_t offset_of_table(int wanted) const {
        const uintptr_t address = tag(wanted);
        return address >= base_ ? address - base_ : address;
    }

    void rebind_table(void* scope, int table, size_t size, size_t entry_size) const {
        const auto* symbols = at<const ElfW(Sym)>(offset_of_table(DT_SYMTAB));
        const char* names = at<const char>(offset_of_table(DT_STRTAB));
        const uintptr_t start = offset_of_table(table);
        for (uintptr_t entry = start; entry < start + size; entry += entry_size) {
            const auto& relocation = *at<const ElfW(Rel)>(entry); // a Rela begins like one
            const uint64_t info = relocation.r_info;
            const ElfW(Sym)& symbol =
                symbols[sizeof(void*) == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info)];
            const char* name = names + symbol.st_name;
            if (symbol.st_shndx == SHN_UNDEF && std::string_view(name).starts_with("_Unwind_"))
                replace(relocation.r_offset, dlsym(scope, name), dlsym(RTLD_DEFAULT, name));
        }
    }

    void replace(uintptr_t offset, void* bound, void* wanted) const {
        void*& slot = *at<void*>(offset);
        if (!wanted || wanted == bound || slot != bound) return;
        const uintptr_t page_size = sysconf(_SC_PAGESIZE);
        const uintptr_t page = offset / page_size * page_size;
        // Only the pages that end within this segment were made read-only.
        const ElfW(Phdr) relro = segment(PT_GNU_RELRO);
        const bool is_read_only =
            page + page_size > relro.p_vaddr && page + page_size <= relro.p_vaddr + relro.p_memsz;
        if (is_read_only && mprotect(at<void>(page), page_size, PROT_READ | PROT_WRITE) != 0)
            return;
        slot = wanted;
        if (is_read_only) mprotect(at<void>(page), page_size, PROT_READ);
    }

    uintptr_t base_;
    std::span<const ElfW(Phdr)> segments_;
};

std::vector<LoadedLibrary> loaded_libraries() {
    std::vector<LoadedLibrary> libraries;
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* list) {
            static_cast<std::vector<LoadedLibrary>*>(list)->emplace_back(*info);
            return 0;
        },
        &libraries);
    return libraries;
}

} // namespace

void* dlopen_deeply(const char* path, int flags) {
    const std::vector<LoadedLibrary> earlier = loaded_libraries();
    void* handle = dlopen(path, flags | RTLD_DEEPBIND);
    if (!handle) return nullptr;
    for (const LoadedLibrary& library : loaded_libraries())
        if (!std::ranges::count(earlier, library)) library.rebind_unwinder(handle);
    return handle;
}
#else
void* dlopen_deeply(const char* path, int flags) {
    return dlopen(path, flags);
}
#endif

} // namespace perfplug
