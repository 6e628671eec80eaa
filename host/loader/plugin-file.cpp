// SPDX-License-Identifier: MIT
#include "host/loader/plugin-file.h"

#include <gelf.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/symbols/file-search.h"
#include "common/symbols/running-kernel.h"
#include "host/base/sized-struct.h"
#include "host/loader/deep-binding.h"

namespace perfplug {
namespace {

constexpr uint32_t oldest_abi = 1;
constexpr size_t smallest_entry = offsetof(perfplug_plugin, operands);

// Beside this library, so that a moved prefix and the uninstalled build find their own plugins.
std::string installed_folder() {
    Dl_info library{};
    dladdr(&oldest_abi, &library);
    return folder_part(real_path(library.dli_fname).value_or(library.dli_fname)) +
           "perfplug/plugins";
}

perfplug_plugin checked_copy(const perfplug_plugin& entry, const std::string& path) {
    if (entry.abi < oldest_abi || entry.abi > PERFPLUG_ABI)
        fail(
            "{}: built for plugin ABI {}, but this perfplug runs ABI {} to {}; rebuild the plugin "
            "against this perfplug's plugin.h",
            path, entry.abi, oldest_abi, PERFPLUG_ABI);
    if (entry.size < smallest_entry || !entry.name)
        fail("{}: its perfplug_entry lacks a size or a name", path);
    const std::optional<perfplug_plugin> copy = in_our_size(entry);
    if (!copy) fail("{}: it has hooks that this perfplug doesn't know; use a newer perfplug", path);
    return *copy;
}

constexpr const char* entry_name = "perfplug_entry";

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

[[noreturn]] void refuse_without_entry(const std::string& path) {
    fail("{}: not a perfplug plugin: it doesn't export {}", path, entry_name);
}

// dlopen() hangs on a FIFO, dies of SIGBUS on a cut file, says "no such file" of one for another
// machine, and runs the constructors of a library that turns out to be no plugin.
//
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

} // namespace

PluginFile::PluginFile(std::string path, bool deep_bind) : path_(std::move(path)) {
    inspect_plugin(path_);
    // NODELETE: a plugin's libraries may leave threads and exit handlers behind.
    const int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    library_.reset(deep_bind ? dlopen_deeply(path_.c_str(), flags) : dlopen(path_.c_str(), flags));
    if (!library_) fail("cannot load a plugin: {}", dlerror());
    const void* entry = dlsym(library_.get(), entry_name);
    if (!entry) refuse_without_entry(path_);
    entry_ = checked_copy(*static_cast<const perfplug_plugin*>(entry), path_);
}

std::vector<std::string> plugin_folders() {
    const char* variable = secure_getenv("PERFPLUG_PLUGIN_PATH");
    std::vector<std::string> folders;
    for (const std::string_view folder : split(variable ? variable : "", ':'))
        folders.emplace_back(folder);
    // Each ABI has a folder, so that two can be installed together.
    const std::string installed = installed_folder();
    for (uint32_t abi = PERFPLUG_ABI; abi >= oldest_abi; --abi)
        folders.push_back(fmt::format("{}-{}", installed, abi));
    return folders;
}

std::optional<std::string> find_plugin(std::string_view name) {
    if (name.find('/') != std::string_view::npos) return std::nullopt;
    for (const std::string& folder : plugin_folders())
        if (std::string path = fmt::format("{}/{}.so", folder, name); is_regular_file(path))
            return path;
    return std::nullopt;
}

std::vector<std::string> all_plugin_paths() {
    std::map<std::string, std::string> by_name;
    std::error_code is_absent;
    for (const std::string& folder : plugin_folders())
        for (const auto& file : std::filesystem::directory_iterator(folder, is_absent))
            if (const std::string name = file.path().filename(); name.ends_with(".so"))
                by_name.emplace(name, folder + '/' + name);
    std::vector<std::string> paths;
    paths.reserve(by_name.size());
    for (const auto& [name, path] : by_name) paths.push_back(path);
    return paths;
}

void refuse_perf_script(const std::string& path) {
    if (path.ends_with(".py") || path.ends_with(".pl"))
        fail(
            "{0}: a script, not a perfplug plugin; to run it on repaired stacks: "
            "perfplug repair -o repaired.data && perf script -i repaired.data -s {0}",
            path);
}

} // namespace perfplug
