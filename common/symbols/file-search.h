// SPDX-License-Identifier: MIT
// Where binaries and their debug files are looked for; docs/symbols.md lists the places.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/elf/compressed-sections.h"
#include "common/elf/elf-file.h"
#include "common/symbols/debuginfod.h"
#include "common/symbols/file-stamp.h"
#include "common/symbols/search-places.h"

namespace perfplug {

struct SearchOptions {
    SearchPlaces places;
    std::string kallsyms{}, vmlinux{}; // empty if not given
    std::function<void(const std::string&)> warn = nullptr;
    bool demangle = true;                                    // it bears on the choice among aliases
    std::function<void(const std::string&)> trace = nullptr; // for -v
    std::function<bool(uint64_t size)> reserve_memory = nullptr; // false past --max-memory
};

// A file as a recording describes it.
struct WantedFile {
    std::string name;
    std::string build_id; // empty if none was recorded
    uint16_t machine = 0; // the recorder's, or 0
    FileStamp stamp = {};
    std::vector<int32_t> pids = {}; // some that had it mapped, and may have still
    RecordingOrigin origin = {};
    bool is_spare = false; // the recording has its names, so its absence is no news
};

// No Error, which a search would take for a reason to try the next file.
struct OverMemoryLimit : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A recording keeps 20 bytes of a build id, padded with zeros by older versions of perf.
bool is_recorded_build_id(std::string_view actual, std::string_view recorded);

// The path of an entry in perf's build-id cache: "elf", "debug", "vdso" or "kallsyms".
std::string cache_entry(const std::string& cache, std::string_view build_id,
                        std::string_view entry);

bool has_symtab(const ElfView& elf);
// By a name such as "debug_info". Null unless the file has its bytes.
const Section* debug_section(const ElfView& elf, std::string_view name);

// Why a file is not the wanted one; empty if it is.
std::string mismatch(const ElfFile& file, const WantedFile& wanted);

// With its last slash; empty if `path` has none.
std::string folder_part(const std::string& path);

// Processes also map files that are no binaries, such as locales, JIT dumps and archives.
bool is_data_file(const std::string& path);
bool has_elf_magic(const std::string& path);
bool is_packed_module(const std::string& path);
// Of a mapping's name, which may also be such as [vdso] or //anon.
bool is_path(std::string_view name);

// For any thread, except that offer() and find_code() must take turns.
class FileSearch {
public:
    explicit FileSearch(SearchOptions options) : options_(std::move(options)) {}

    const SearchOptions& options() const { return options_; }
    const SearchPlaces& places() const { return options_.places; }
    void warn(const std::string& message) const;
    // For what may be said of hundreds of files: all but the first few are only traced.
    void warn_of_file(const std::string& message) const;
    bool has_warned_of_file() const { return file_warnings_ > 0; }
    void trace(const std::string& message) const;
    // Counts memory that was taken for a file. Throws OverMemoryLimit.
    void charge(uint64_t size, const std::string& path) const;

    // find_code() tries `path` for this build id after all other local places.
    void offer(const std::string& build_id, const std::string& path);
    std::string cached(std::string_view build_id, std::string_view entry) const;

    // An ELF file that may be compressed, or whose symbol table may be. Throws an Error.
    ElfFile open(const std::string& path) const;
    // Empty if no such section is compressed. Throws an Error.
    std::optional<ElfFile> unpacked(const ElfFile& file, SectionKinds kinds) const;

    // The likeliest path of a file for which there is no build id. It may not exist.
    std::string locate(const WantedFile& wanted) const;
    // For a path from locate(). Warns if the file shows a sign of having changed since it was
    // recorded, and throws an Error if there is little doubt.
    void check_unchanged(const std::string& path, const WantedFile& wanted) const;

    // The file, if it is where it was and as it was, as nearly all are.
    std::optional<ElfFile> find_in_place(const WantedFile& wanted) const;
    // The file with the code. Throws an Error that says what was found in its place.
    ElfFile find_code(const WantedFile& wanted);
    // A file with the DWARF or the symbols that `code` lacks. `name` is its recorded path.
    std::optional<ElfFile> find_debug_file(const ElfFile& code, const std::string& name);
    // The file into which dwz moved what `debug` shares with others.
    std::optional<ElfFile> find_shared_dwarf(const ElfFile& debug, const std::string& link,
                                             const std::string& build_id);
    // Any of these that is the wanted file. They may be absent.
    std::optional<ElfFile> first_match(const std::vector<std::string>& paths,
                                       const WantedFile& wanted) const;

    // The files that were written to while they were open.
    std::vector<std::string> changed_files() const;
    void watch(const std::shared_ptr<FileImage>& image, const std::string& path) const;

private:
    using Paths = std::vector<std::string>;

    bool may_be_elsewhere(const std::string& in_place, const WantedFile& wanted) const;
    std::string in_running_process(const WantedFile& wanted) const;
    ElfFile find_by_build_id(const WantedFile& wanted);
    Paths by_build_id(std::string_view build_id, std::string_view suffix,
                      const std::string& process_root = "") const;
    Paths debug_candidates(const ElfFile& code, const std::string& name) const;
    std::optional<ElfFile> open_if_present(const std::string& path) const;
    std::optional<ElfFile> download(Debuginfod::Part part, const WantedFile& wanted);

    SearchOptions options_;
    Debuginfod debuginfod_;
    std::map<std::string, std::string> offered_; // by build id
    mutable std::atomic<unsigned> file_warnings_ = 0;
    std::mutex download_mutex_;
    unsigned download_warnings_ = 0;
    mutable std::mutex watched_mutex_;
    mutable std::vector<std::pair<std::weak_ptr<FileImage>, std::string>> watched_;
};

} // namespace perfplug
