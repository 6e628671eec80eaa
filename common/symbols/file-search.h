// SPDX-License-Identifier: MIT
// Where binaries and their debug files are looked for; docs/symbols.md lists the places.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/code/arch.h"
#include "common/elf/elf-file.h"
#include "common/symbols/debuginfod.h"

namespace perfplug {

struct SearchOptions {
    std::string symfs, kallsyms, vmlinux; // empty if not given
    std::function<void(const std::string&)> warn;
    // common/ can't include arch/. Null for a machine that we don't know.
    const Arch* (*arch_for)(uint16_t machine) = nullptr;
    bool demangle = true;                                    // it bears on the choice among aliases
    std::function<void(const std::string&)> trace = nullptr; // for -v
};

// A file as a recording describes it.
struct WantedFile {
    std::string name;
    std::string build_id; // empty if none was recorded
    uint16_t machine = 0; // the recorder's, or 0
};

// A recording keeps 20 bytes of a build id, padded with zeros by older versions of perf.
bool is_recorded_build_id(std::string_view actual, std::string_view recorded);

bool has_symtab(const ElfView& elf);
bool has_debug_section(const ElfView& elf, std::string_view name); // such as "debug_info"

// Why a file is not the wanted one; empty if it is.
std::string mismatch(const ElfFile& file, const WantedFile& wanted);

class FileSearch {
public:
    explicit FileSearch(SearchOptions options);

    const SearchOptions& options() const { return options_; }
    void warn(const std::string& message) const;
    void trace(const std::string& message) const;

    // An entry of perf's build-id cache: "elf", "debug", "vdso" or "kallsyms".
    std::string cached(std::string_view build_id, std::string_view entry) const;

    // Processes also map files that have no names to give, such as locales and JIT dumps.
    bool is_data_file(const std::string& name) const;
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

private:
    std::string system_debug_file(std::string_view build_id, std::string_view suffix) const;
    std::vector<std::string> debug_candidates(const ElfFile& code, const std::string& name) const;
    std::optional<ElfFile> open_if_present(const std::string& path) const;
    std::string download(Debuginfod::Part part, const std::string& build_id);

    SearchOptions options_;
    std::string cache_folder_;
    Debuginfod debuginfod_;
    mutable std::set<std::string> warnings_;
};

} // namespace perfplug
