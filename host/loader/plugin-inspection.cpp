// SPDX-License-Identifier: MIT
#include "host/loader/plugin-inspection.h"

#include <gelf.h>
#include <sys/stat.h>

#include <optional>
#include <set>

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/handle.h"
#include "common/symbols/running-kernel.h"

namespace perfplug {
namespace {

bool lacks_its_end(Elf* elf, const GElf_Ehdr& header, uint64_t file_size) {
    for (int i = 0; i < header.e_phnum; ++i) {
        GElf_Phdr segment{};
        if (!gelf_getphdr(elf, i, &segment)) return true;
        if (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > file_size)
            return true;
    }
    return false;
}

// Nothing if the file has no section for them.
std::optional<std::set<std::string_view>> exports_of(Elf* elf) {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header{};
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM) continue;
        std::set<std::string_view> names;
        Elf_Data* data = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int i = 0; gelf_getsym(data, i, &symbol); ++i)
            if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
                if (symbol.st_shndx != SHN_UNDEF) names.emplace(name);
        return names;
    }
    return std::nullopt;
}

} // namespace

void refuse_perf_script(const std::string& path) {
    if (path.ends_with(".py") || path.ends_with(".pl"))
        fail(
            "{0}: a script, not a perfplug plugin; to run it on repaired stacks: "
            "perfplug repair -o repaired.data && perf script -i repaired.data -s {0}",
            path);
}

void refuse_without_entry(const std::string& path) {
    fail("{}: not a perfplug plugin: it doesn't export {}", path, entry_name);
}

// The file is read, not mapped: valgrind aborts on a library that was mapped before dlopen().
void inspect_plugin(const std::string& path) {
    const FileDescriptor file = open_regular_file(path);
    elf_version(EV_CURRENT);
    const Handle<Elf, elf_end> elf(elf_begin(file.get(), ELF_C_READ, nullptr));
    GElf_Ehdr header{};
    if (!gelf_getehdr(elf.get(), &header)) {
        refuse_perf_script(path);
        fail("{}: not an ELF file, or cut off within its header", path);
    }
    if (const uint16_t own = running_machine(); own && header.e_machine != own)
        fail("{}: built for another kind of machine; rebuild the plugin on this one", path);
    if (header.e_type != ET_DYN)
        fail("{}: not a shared library; build the plugin with -shared -fPIC", path);
    if (struct stat status{};
        fstat(file.get(), &status) != 0 || lacks_its_end(elf.get(), header, status.st_size))
        fail("{}: the file is cut off; build or copy the plugin again", path);
    const auto exports = exports_of(elf.get());
    if (!exports || exports->contains(entry_name)) return;
    if (exports->contains("filter_event") || exports->contains("filter_event_early"))
        fail(
            "{0}: a dlfilter for perf, not a perfplug plugin; to run it on repaired stacks: "
            "perfplug repair -o repaired.data && perf script -i repaired.data --dlfilter {0}",
            path);
    refuse_without_entry(path);
}

} // namespace perfplug
