// SPDX-License-Identifier: MIT
#include "common/output/overwrite-guard.h"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "common/base/file.h"
#include "common/perf-data/reader.h"

namespace perfplug {
namespace {

std::string magic_of(const std::string& path) {
    std::string magic(SARMAG, '\0');
    std::ifstream(path).read(magic.data(), SARMAG);
    return magic;
}

bool is_recording_magic(std::string_view magic) {
    return magic == "PERFILE2" || magic == "2ELIFREP" || magic == "PERFFILE";
}

bool is_repaired_recording(const std::string& path) try {
    return Reader(path, {}).header().is_repaired;
} catch (const Error&) {
    return false;
}

bool has_name_like(const std::filesystem::path& path, std::initializer_list<const char*> patterns) {
    return std::ranges::any_of(patterns, [&](const char* pattern) {
        return fnmatch(pattern, path.filename().c_str(), 0) == 0;
    });
}

} // namespace

OverwriteGuard::OverwriteGuard(std::string path, bool is_forced) : is_forced_(is_forced) {
    if (!is_regular_file(path)) return;
    path_ = std::move(path);
    const std::string magic = magic_of(path_);
    // No output is one, so this is a slip, as in `flamegraph -o app`.
    if (magic.starts_with(ELFMAG) || magic == ARMAG)
        fail_usage("{} is a program or library; give -o another name", path_);
}

void OverwriteGuard::check_is_writable() const {
    if (faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0 && errno == EACCES)
        refuse_unless_forced("read-only");
}

// One that is damaged, or was cut short, goes by its name.
void OverwriteGuard::check_is_old_recording() const {
    if (path_.empty()) return;
    check_is_writable();
    if (std::filesystem::file_size(path_) > 0 && !is_recording_magic(magic_of(path_)) &&
        !has_name_like(path_, {"perf.data", "perf.data.old"}))
        refuse_unless_forced("no recording");
}

void OverwriteGuard::check_kind() const {
    if (path_.empty()) return;
    check_is_writable();
    if ((is_recording_magic(magic_of(path_)) && !is_repaired_recording(path_)) ||
        has_name_like(path_, {"*.data.gz", "*.data.xz", "*.data.zst", "*.data.bz2"}))
        refuse_unless_forced("a recording");
    if (has_name_like(std::filesystem::weakly_canonical(path_),
                      {"perf-[0-9]*.map", "jit-[0-9]*.dump"}))
        refuse_unless_forced("a JIT's list of its functions");
}

bool OverwriteGuard::is(const std::string& input) const {
    if (path_.empty()) return false;
    if (is_same_file(path_, input == "-" ? "/dev/stdin" : input)) return true;
    // The files of a --threads or --kcore recording, named by its folder or its `data`.
    const std::filesystem::path real = std::filesystem::weakly_canonical(path_);
    const std::filesystem::path folder = real.parent_path();
    return (has_name_like(real, {"data", "data.[0-9]*"}) &&
            (is_same_file(folder, input) || is_same_file(folder / "data", input))) ||
           is_same_file(folder, input + "/kcore_dir");
}

void OverwriteGuard::refuse_unless_forced(std::string_view what) const {
    if (!is_forced_) fail_usage("{} is {}; give -o another name, or -f to replace it", path_, what);
}

void OverwriteGuard::check_main_input(const std::string& input) const {
    if (is(input)) fail_usage("{} is an input too; give -o another name", path_);
}

void OverwriteGuard::check_input(const std::string& input) const {
    if (is(input)) refuse_unless_forced("an input too");
}

void OverwriteGuard::check_replacement(const std::string& new_file) const {
    if (!path_.empty() && is_recording_magic(magic_of(path_)) &&
        !is_recording_magic(magic_of(new_file)))
        refuse_unless_forced("a recording");
}

} // namespace perfplug
