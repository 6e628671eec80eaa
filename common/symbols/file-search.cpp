// SPDX-License-Identifier: MIT
#include "common/symbols/file-search.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cstdlib>
#include <set>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/plugin/linked-files.h"
#include "common/symbols/decompress.h"
#include "common/symbols/running-process.h"

namespace perfplug {
namespace {

constexpr size_t recorded_id_digits = 40;
constexpr const char* system_debug_folder = "/usr/lib/debug";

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

std::string build_id_link(const std::string& folder, std::string_view id) {
    if (folder.empty() || id.size() <= 2) return "";
    return fmt::format("{}/.build-id/{}/{}", folder, id.substr(0, 2), id.substr(2));
}

// perf's cache calls every file "elf", so a packed module is known there only by its first bytes.
std::string first_bytes(const FileDescriptor& file) {
    return read_at(file, 0, 8);
}

void append(std::vector<std::string>& paths, const std::vector<std::string>& more) {
    paths.insert(paths.end(), more.begin(), more.end());
}

// A build id ties a debug file to its code; failing that, .gnu_debuglink's checksum does.
bool belongs_to(const ElfFile& debug, const ElfFile& code) {
    if (debug->build_id() != code->build_id() || debug->machine() != code->machine()) return false;
    if (!code->build_id().empty()) return true;
    GElf_Word checksum = 0;
    if (!dwelf_elf_gnu_debuglink(code->handle(), &checksum)) return false;
    return crc32_z(0, debug->image().data(), debug->image().size()) == checksum;
}

} // namespace

bool is_recorded_build_id(std::string_view actual, std::string_view recorded) {
    if (actual == recorded) return true;
    actual = actual.substr(0, recorded_id_digits);
    return !actual.empty() && recorded.starts_with(actual) &&
           recorded.find_first_not_of('0', actual.size()) == recorded.npos;
}

std::string cache_entry(const std::string& cache, std::string_view build_id,
                        std::string_view entry) {
    std::string link = build_id_link(cache, build_id.substr(0, recorded_id_digits));
    // Before perf 4.8 the link led to the file itself.
    return link.empty() || is_regular_file(link) ? link : fmt::format("{}/{}", link, entry);
}

bool has_symtab(const ElfView& elf) {
    return elf.section_of_type(SHT_SYMTAB) != nullptr;
}

const Section* debug_section(const ElfView& elf, std::string_view name) {
    const Section* section = elf.section(fmt::format(".{}", name));
    if (!section) section = elf.section(fmt::format(".z{}", name));
    return section && section->header.sh_type != SHT_NOBITS ? section : nullptr;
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

std::string folder_part(const std::string& path) {
    return path.substr(0, path.size() - base_name(path).size());
}

bool is_path(std::string_view name) {
    return name.starts_with('/') && !name.starts_with("//");
}

bool is_packed_module(const std::string& path) {
    return path.ends_with(".ko.xz") || path.ends_with(".ko.zst") || path.ends_with(".ko.gz");
}

bool is_data_file(const std::string& path) try {
    const std::string start = first_bytes(open_regular_file(path));
    return !is_packed_module(path) && start.size() >= SELFMAG && !start.starts_with(ELFMAG);
} catch (const Error&) {
    return false; // find_code() says why
}

bool has_elf_magic(const std::string& path) try {
    return first_bytes(open_regular_file(path)).starts_with(ELFMAG);
} catch (const Error&) {
    return false;
}

void FileSearch::warn(const std::string& message) const {
    if (options_.warn) options_.warn(message);
}

void FileSearch::warn_of_file(const std::string& message) const {
    constexpr unsigned most_warnings = 5;
    if (++file_warnings_ <= most_warnings) return warn(message);
    warn("more files are missing or changed; -v lists them all");
    trace(message);
}

void FileSearch::trace(const std::string& message) const {
    if (options_.trace) options_.trace(message);
}

void FileSearch::charge(uint64_t size, const std::string& path) const {
    if (options_.reserve_memory && !options_.reserve_memory(size))
        throw OverMemoryLimit(
            fmt::format("{}: reading it takes {} MiB more than --max-memory has left; raise that",
                        path, (size >> 20) + 1));
}

std::string FileSearch::cached(std::string_view build_id, std::string_view entry) const {
    return cache_entry(places().build_id_cache, build_id, entry);
}

// A folder of --search-path may be a root, a tree of debug files or a copy of perf's cache.
FileSearch::Paths FileSearch::by_build_id(std::string_view build_id, std::string_view suffix,
                                          const std::string& process_root) const {
    const std::string link = build_id_link(system_debug_folder, build_id);
    if (link.empty()) return {};
    Paths paths = places().everywhere(link + std::string(suffix), process_root);
    if (places().is_symfs_flat)
        paths.push_back(fmt::format("{}/{}{}", places().symfs, build_id, suffix));
    for (const std::string& folder : places().added_folders) {
        const std::string own = build_id_link(folder, build_id);
        append(paths, {own + std::string(suffix), own + (suffix.empty() ? "/vdso" : "/debug"),
                       own + "/elf"});
    }
    return paths;
}

void FileSearch::watch(const std::shared_ptr<FileImage>& image, const std::string& path) const {
    const std::lock_guard lock(watched_mutex_);
    if (watched_.size() == watched_.capacity())
        std::erase_if(watched_, [](const auto& file) { return file.first.expired(); });
    if (image->heap_size() == 0) watched_.emplace_back(image, path);
}

std::vector<std::string> FileSearch::changed_files() const {
    const std::lock_guard lock(watched_mutex_);
    Paths paths;
    for (const auto& [watched, path] : watched_)
        if (const auto image = watched.lock(); image && image->has_changed()) paths.push_back(path);
    return paths;
}

std::optional<ElfFile> FileSearch::unpacked(const ElfFile& file, SectionKinds kinds) const {
    const uint64_t size = unpacked_size(file.view(), kinds);
    if (size == 0) return std::nullopt;
    charge(size, file.path());
    return unpack_sections(file, kinds);
}

ElfFile FileSearch::open(const std::string& path) const {
    constexpr uint64_t largest_packed_file = uint64_t{256} << 20;
    const auto open_whole = [&] {
        const FileDescriptor descriptor = open_regular_file(path);
        if (!is_compressed_data(first_bytes(descriptor))) return ElfFile::open(descriptor, path);
        const std::string packed = read_all(descriptor, path, largest_packed_file);
        return ElfFile::from_memory(decompress(bytes_of(packed), path), path);
    };
    ElfFile file = open_whole();
    if (auto plain = unpacked(file, SectionKinds::symbol_tables)) return std::move(*plain);
    watch(file.whole_file(), path);
    return file;
}

std::optional<ElfFile> FileSearch::open_if_present(const std::string& path) const {
    if (!is_regular_file(path)) return std::nullopt;
    try {
        return open(path);
    } catch (const Error& error) {
        // A file that was cut short is most likely the one that the user meant us to read.
        if (has_elf_magic(path))
            warn(error.what());
        else
            trace(error.what());
        return std::nullopt;
    }
}

std::optional<ElfFile> FileSearch::first_match(const std::vector<std::string>& paths,
                                               const WantedFile& wanted) const {
    for (const std::string& path : paths)
        if (auto file = open_if_present(path); file && mismatch(*file, wanted).empty()) return file;
    return std::nullopt;
}

std::optional<ElfFile> FileSearch::download(Debuginfod::Part part, const WantedFile& wanted) {
    const char* what = part == Debuginfod::Part::executable ? "copy" : "debug file";
    const std::lock_guard lock(download_mutex_);
    try {
        const std::string path = debuginfod_.fetch(part, wanted.build_id);
        if (path.empty()) return std::nullopt;
        ElfFile file = open(path);
        if (const std::string problem = mismatch(file, wanted); !problem.empty())
            throw Error(problem);
        return file;
    } catch (const Error& error) {
        constexpr unsigned most_warnings = 3;
        const std::string message =
            fmt::format("debuginfod gave no {} of {}: {}", what, wanted.name, error.what());
        if (++download_warnings_ > most_warnings) trace(message);
        warn(download_warnings_ > most_warnings
                 ? "more requests to debuginfod failed; -v lists them all"
                 : message);
        return std::nullopt;
    }
}

// --symfs stands for the whole of the recorded machine.
bool FileSearch::may_be_elsewhere(const std::string& in_place, const WantedFile& wanted) const {
    return !is_regular_file(in_place) ||
           (places().symfs.empty() && changes_since(in_place, wanted.stamp, wanted.origin).any());
}

std::string FileSearch::in_running_process(const WantedFile& wanted) const {
    if (!places().symfs.empty() || (!wanted.stamp.inode && wanted.build_id.empty())) return "";
    for (const int32_t pid : wanted.pids)
        if (std::string path = mapped_file_path(pid, wanted.name, wanted.stamp); !path.empty())
            return path;
    return "";
}

std::string FileSearch::locate(const WantedFile& wanted) const {
    std::string in_place = places().in_symfs(wanted.name);
    if (!may_be_elsewhere(in_place, wanted)) return in_place;
    if (std::string path = in_running_process(wanted);
        !path.empty() && !is_same_file(path, in_place))
        return path;
    for (const std::string& path : places().in_added_folders(without_deleted_suffix(wanted.name)))
        if (is_regular_file(path)) return path;
    return in_place;
}

void FileSearch::check_unchanged(const std::string& path, const WantedFile& wanted) const {
    // The user vouches for any other copy, and for this one by naming its folder.
    if (path != wanted.name ||
        std::ranges::any_of(places().in_added_folders(path),
                            [&](auto& copy) { return is_same_file(copy, path); }))
        return;
    const FileChanges changes = changes_since(path, wanted.stamp, wanted.origin);
    if (changes.has_other_inode && changes.is_newer && wanted.origin.is_this_host)
        fail("{} was replaced after the recording, which has no build id for it", path);
    if (changes.any())
        warn_of_file(fmt::format(
            "{} {}, so its frames may have wrong names: there is no build id to check it by. "
            "Record with --buildid-mmap, or pass --search-path with the folder of the right file",
            path,
            changes.is_newer ? "has changed since the recording"
                             : "has another inode than the file that was recorded"));
}

ElfFile FileSearch::find_by_build_id(const WantedFile& wanted) {
    const std::string& id = wanted.build_id;
    const std::string name = without_deleted_suffix(wanted.name);
    std::string problem = fmt::format("{} is not in the build-id cache", wanted.name);
    Paths others;
    if (name.starts_with('/')) {
        const std::string in_place = places().in_symfs(name);
        // A header lists one build id for a path, where each container may have its own file. So
        // the very inode that a process has mapped needs no other proof.
        const std::string mapped = wanted.stamp.inode ? in_running_process(wanted) : "";
        if (!mapped.empty() && !is_same_file(mapped, in_place) &&
            may_be_elsewhere(in_place, wanted))
            if (auto file = first_match({mapped}, {name, "", wanted.machine}))
                return std::move(*file);
        try {
            ElfFile file = open(in_place);
            problem = mismatch(file, wanted);
            if (problem.empty()) return file;
        } catch (const Error& error) {
            problem = error.what();
        }
        if (places().symfs.empty())
            for (const int32_t pid : wanted.pids)
                if (auto file = first_match({path_in_process(pid, name)}, wanted))
                    return std::move(*file);
        if (!wanted.stamp.inode) others.push_back(in_running_process(wanted));
    }
    append(others, {cached(id, "elf"), cached(id, "vdso")});
    if (name.starts_with('/')) {
        if (name != wanted.name) others.push_back(places().in_symfs(wanted.name));
        append(others, places().in_added_folders(name));
    }
    append(others, by_build_id(id, ""));
    if (const auto offer = offered_.find(id); offer != offered_.end())
        others.push_back(offer->second);
    auto file = first_match(others, wanted);
    if (!file && !is_jitted_file(name)) file = download(Debuginfod::Part::executable, wanted);
    if (!file) throw Error(problem);
    return std::move(*file);
}

std::optional<ElfFile> FileSearch::find_in_place(const WantedFile& wanted) const try {
    const std::string path = places().in_symfs(wanted.name);
    const FileDescriptor descriptor = open_regular_file(path);
    if (places().symfs.empty() && changes_since(descriptor, wanted.stamp, wanted.origin).any())
        return std::nullopt;
    ElfFile file = ElfFile::open(descriptor, path);
    if (!mismatch(file, wanted).empty() || unpacked_size(file.view(), SectionKinds::symbol_tables))
        return std::nullopt;
    watch(file.whole_file(), path);
    return file;
} catch (const Error&) {
    return std::nullopt; // find_code() says why
}

ElfFile FileSearch::find_code(const WantedFile& wanted) {
    if (!wanted.build_id.empty()) return find_by_build_id(wanted);
    const std::string path = locate(wanted);
    ElfFile file = open(path);
    if (const std::string problem = mismatch(file, wanted); !problem.empty()) throw Error(problem);
    check_unchanged(path, wanted);
    return file;
}

FileSearch::Paths FileSearch::debug_candidates(const ElfFile& code, const std::string& name) const {
    const std::string id = code->build_id(), root = process_root_of(code.path());
    const std::string system = system_debug_folder, folder = folder_part(name);
    Paths paths = {cached(id, "debug"), cached(id, "elf")};
    append(paths, by_build_id(id, ".debug", root));
    if (!name.starts_with('/')) return paths;

    Paths as_recorded;
    GElf_Word checksum = 0;
    if (const char* link = dwelf_elf_gnu_debuglink(code->handle(), &checksum)) {
        paths.push_back(folder_part(code.path()) + link);
        as_recorded = {folder + link, folder + ".debug/" + link, system + folder + link};
    }
    append(as_recorded, {system + name + ".debug", system + name, name,
                         fmt::format("{}.debug/{}", folder, base_name(name))});
    if (constexpr std::string_view usr = "/usr"; name.starts_with(usr))
        as_recorded.push_back(system + name.substr(usr.size()));
    for (const std::string& path : as_recorded) append(paths, places().everywhere(path, root));
    return paths;
}

std::optional<ElfFile> FileSearch::find_debug_file(const ElfFile& code, const std::string& name) {
    if (has_symtab(code.view()) &&
        (debug_section(code.view(), "debug_info") || is_jitted_file(name)))
        return std::nullopt;
    std::optional<ElfFile> best;
    // True once nothing better can come.
    const auto consider = [&](std::optional<ElfFile> file) {
        if (!file) return false;
        const bool has_dwarf = debug_section(file->view(), "debug_info");
        if (!has_dwarf && (best || !has_symtab(file->view()))) return false;
        if (!belongs_to(*file, code)) {
            trace(fmt::format("{} does not belong to {}", file->path(), code.path()));
            return false;
        }
        best = std::move(file);
        return has_dwarf;
    };
    std::set<std::string> tried = {code.path()};
    for (const std::string& path : debug_candidates(code, without_deleted_suffix(name)))
        if (tried.insert(path).second && consider(open_if_present(path))) return best;
    consider(download(Debuginfod::Part::debug_info, {name, code->build_id()}));
    return best;
}

std::optional<ElfFile> FileSearch::find_shared_dwarf(const ElfFile& debug, const std::string& link,
                                                     const std::string& build_id) {
    const std::string root = process_root_of(debug.path());
    Paths paths;
    if (link.starts_with('/')) {
        paths = places().everywhere(link, root);
    } else {
        // A relative link starts from the real file, not from a .build-id link to it. realpath()
        // would lead out of a container.
        paths = {folder_part(real_path(debug.path()).value_or("")) + link,
                 folder_part(debug.path()) + link};
        append(paths, places().in_added_folders('/' + link));
    }
    append(paths, by_build_id(build_id, ".debug", root));
    const WantedFile wanted{link, build_id};
    auto file = first_match(paths, wanted);
    return file ? std::move(file) : download(Debuginfod::Part::debug_info, wanted);
}

void FileSearch::offer(const std::string& build_id, const std::string& path) {
    offered_[build_id] = path;
}

} // namespace perfplug
