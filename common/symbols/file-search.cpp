// SPDX-License-Identifier: MIT
#include "common/symbols/file-search.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <array>
#include <cstdlib>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/symbols/decompress.h"

namespace perfplug {
namespace {

constexpr size_t recorded_id_digits = 40;
constexpr std::string_view deleted_suffix = " (deleted)";

// A 64-bit kernel also runs its 32-bit sibling's programs.
uint16_t family_of(uint16_t machine) {
    switch (machine) {
    case EM_386: return EM_X86_64;
    case EM_ARM: return EM_AARCH64;
    case EM_PPC: return EM_PPC64;
    case EM_SPARC:
    case EM_SPARC32PLUS: return EM_SPARCV9;
    default: return machine;
    }
}

// perf sets PERF_BUILDID_DIR for what it runs and loads.
std::string cache_folder_for(const std::string& symfs) {
    if (!symfs.empty()) return symfs + "/.debug";
    if (const char* folder = std::getenv("PERF_BUILDID_DIR")) return folder;
    const char* home = std::getenv("HOME");
    return home ? std::string(home) + "/.debug" : "";
}

std::string by_build_id(const std::string& folder, std::string_view id) {
    if (folder.empty() || id.size() <= 2) return "";
    return fmt::format("{}/.build-id/{}/{}", folder, id.substr(0, 2), id.substr(2));
}

std::string folder_of(const std::string& path) {
    return path.substr(0, path.size() - base_name(path).size());
}

std::string without_deleted_suffix(const std::string& name) {
    return name.substr(0,
                       name.size() - (name.ends_with(deleted_suffix) ? deleted_suffix.size() : 0));
}

bool is_packed_module(const std::string& path) {
    return path.ends_with(".ko.xz") || path.ends_with(".ko.zst") || path.ends_with(".ko.gz");
}

ElfFile open_maybe_packed(const std::string& path) {
    constexpr uint64_t largest_packed_file = uint64_t{256} << 20;
    if (!is_packed_module(path)) return ElfFile::open(path);
    const std::string packed = read_all(open_regular_file(path), path, largest_packed_file);
    return ElfFile::from_memory(decompress(bytes_of(packed.data(), packed.size()), path), path);
}

// A build id ties a debug file to its code; failing that, .gnu_debuglink's checksum does.
bool belongs_to(const ElfFile& debug, const ElfFile& code) {
    if (debug->build_id() != code->build_id() || debug->machine() != code->machine()) return false;
    if (!code->build_id().empty()) return true;
    GElf_Word checksum = 0;
    if (!dwelf_elf_gnu_debuglink(code->handle(), &checksum)) return false;
    size_t size = 0;
    const char* image = elf_rawfile(debug->handle(), &size);
    return crc32_z(0, reinterpret_cast<const Bytef*>(image), size) == checksum;
}

} // namespace

bool is_recorded_build_id(std::string_view actual, std::string_view recorded) {
    if (actual == recorded) return true;
    actual = actual.substr(0, recorded_id_digits);
    return !actual.empty() && recorded.starts_with(actual) &&
           recorded.find_first_not_of('0', actual.size()) == recorded.npos;
}

bool has_symtab(const ElfView& elf) {
    return elf.section_of_type(SHT_SYMTAB) != nullptr;
}

bool has_debug_section(const ElfView& elf, std::string_view name) {
    const Section* section = elf.section(fmt::format(".{}", name));
    if (!section) section = elf.section(fmt::format(".z{}", name));
    return section && section->header.sh_type != SHT_NOBITS;
}

std::string mismatch(const ElfFile& file, const WantedFile& wanted) {
    const std::string build_id = file->build_id();
    if (!wanted.build_id.empty() && !is_recorded_build_id(build_id, wanted.build_id))
        return fmt::format("{} has build id {}, but {} was recorded", file.path(),
                           build_id.empty() ? "none" : build_id, wanted.build_id);
    if (wanted.machine && family_of(file->machine()) != family_of(wanted.machine))
        return fmt::format("{} is for another architecture than the recording", file.path());
    return "";
}

FileSearch::FileSearch(SearchOptions options) : options_(std::move(options)) {
    cache_folder_ = cache_folder_for(options_.symfs);
}

void FileSearch::warn(const std::string& message) const {
    if (options_.warn && warnings_.insert(message).second) options_.warn(message);
}

void FileSearch::trace(const std::string& message) const {
    if (options_.trace) options_.trace(message);
}

std::string FileSearch::cached(std::string_view build_id, std::string_view entry) const {
    std::string link = by_build_id(cache_folder_, build_id.substr(0, recorded_id_digits));
    // Before perf 4.8 the link led to the file itself.
    return link.empty() || is_regular_file(link) ? link : fmt::format("{}/{}", link, entry);
}

std::string FileSearch::system_debug_file(std::string_view build_id,
                                          std::string_view suffix) const {
    std::string path = by_build_id(options_.symfs + "/usr/lib/debug", build_id);
    return path.empty() ? path : path.append(suffix);
}

std::optional<ElfFile> FileSearch::open_if_present(const std::string& path) const {
    try {
        if (is_regular_file(path)) return open_maybe_packed(path);
    } catch (const Error& error) {
        trace(error.what());
    }
    return std::nullopt;
}

std::string FileSearch::download(Debuginfod::Part part, const std::string& build_id) {
    try {
        return debuginfod_.fetch(part, build_id);
    } catch (const Error& error) {
        warn(error.what());
        return "";
    }
}

std::optional<ElfFile> FileSearch::first_match(const std::vector<std::string>& paths,
                                               const WantedFile& wanted) const {
    for (const std::string& path : paths)
        if (auto file = open_if_present(path); file && mismatch(*file, wanted).empty()) return file;
    return std::nullopt;
}

bool FileSearch::is_data_file(const std::string& name) const try {
    std::array<char, SELFMAG> magic{};
    const FileDescriptor file = open_regular_file(options_.symfs + name);
    return !is_packed_module(name) && read(file.get(), magic.data(), SELFMAG) == SELFMAG &&
           std::string_view(magic.data(), SELFMAG) != ELFMAG;
} catch (const Error&) {
    return false; // find_code() says why
}

ElfFile FileSearch::find_code(const WantedFile& wanted) {
    const std::string& id = wanted.build_id;
    std::string problem = fmt::format("{} is not in the build-id cache", wanted.name);
    if (wanted.name.starts_with('/')) {
        // What is now at a deleted file's path counts only if a build id vouches for it.
        const std::string name = id.empty() ? wanted.name : without_deleted_suffix(wanted.name);
        try {
            ElfFile file = open_maybe_packed(options_.symfs + name);
            problem = mismatch(file, wanted);
            if (problem.empty()) return file;
        } catch (const Error& error) {
            problem = error.what();
        }
    }
    auto file = first_match({cached(id, "elf"), cached(id, "vdso"), system_debug_file(id, ""),
                             options_.symfs + wanted.name},
                            wanted);
    if (!file) file = first_match({download(Debuginfod::Part::executable, id)}, wanted);
    if (!file) throw Error(problem);
    return std::move(*file);
}

std::vector<std::string> FileSearch::debug_candidates(const ElfFile& code,
                                                      const std::string& name) const {
    const std::string id = code->build_id();
    const std::string system = options_.symfs + "/usr/lib/debug";
    const std::string in_place = options_.symfs + name;
    std::vector<std::string> paths = {cached(id, "debug"), cached(id, "elf"),
                                      system_debug_file(id, ".debug")};
    if (!name.starts_with('/')) return paths;
    GElf_Word checksum = 0;
    if (const char* link = dwelf_elf_gnu_debuglink(code->handle(), &checksum))
        for (const std::string& folder :
             {folder_of(code.path()), folder_of(in_place), folder_of(in_place) + ".debug/",
              system + folder_of(name)})
            paths.push_back(folder + link);
    paths.insert(paths.end(), {system + name + ".debug", system + name, in_place,
                               folder_of(in_place).append(".debug/").append(base_name(name))});
    if (constexpr std::string_view usr = "/usr"; name.starts_with(usr))
        paths.push_back(system + name.substr(usr.size()));
    return paths;
}

std::optional<ElfFile> FileSearch::find_debug_file(const ElfFile& code, const std::string& name) {
    if (has_debug_section(code.view(), "debug_info") && has_symtab(code.view()))
        return std::nullopt;
    std::optional<ElfFile> best;
    // True once nothing better can come.
    const auto consider = [&](const std::string& path) {
        auto file = path == code.path() ? std::nullopt : open_if_present(path);
        if (!file) return false;
        const bool has_dwarf = has_debug_section(file->view(), "debug_info");
        if (!has_dwarf && (best || !has_symtab(file->view()))) return false;
        if (!belongs_to(*file, code)) {
            trace(fmt::format("{} does not belong to {}", path, code.path()));
            return false;
        }
        best = std::move(file);
        return has_dwarf;
    };
    if (std::ranges::none_of(debug_candidates(code, without_deleted_suffix(name)), consider))
        consider(download(Debuginfod::Part::debug_info, code->build_id()));
    return best;
}

std::optional<ElfFile> FileSearch::find_shared_dwarf(const ElfFile& debug, const std::string& link,
                                                     const std::string& build_id) {
    // A relative link starts from the real file, not from a .build-id link to it.
    const Handle<char, std::free> real(realpath(debug.path().c_str(), nullptr));
    const std::string base =
        link.starts_with('/') ? options_.symfs : folder_of(real ? real.get() : "");
    const WantedFile wanted{link, build_id};
    auto file = first_match({base + link, system_debug_file(build_id, ".debug")}, wanted);
    if (file) return file;
    return first_match({download(Debuginfod::Part::debug_info, build_id)}, wanted);
}

} // namespace perfplug
