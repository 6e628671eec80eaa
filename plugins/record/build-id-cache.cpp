// SPDX-License-Identifier: MIT
#include "plugins/record/build-id-cache.h"

#include <fcntl.h>

#include <filesystem>
#include <fstream>

#include "common/base/file.h"
#include "common/symbols/file-search.h"

namespace perfplug::record {
namespace {

namespace fs = std::filesystem;

// CACHE/.build-id/XX/REST/ENTRY
fs::path path_by_build_id(const CacheKey& key) {
    return cache_entry(key.cache, key.build_id, key.entry);
}

template <class Contents>
void write_privately(const fs::path& path, const Contents& contents) {
    std::ofstream file(path, std::ios::binary);
    if (file) fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    if (!(file << contents).flush())
        throw fs::filesystem_error("write", std::error_code(errno, std::generic_category()));
}

// `write` makes the file at the path that it is given.
template <class Write>
void add_entry(const CacheKey& key, Write write) try {
    const fs::path link = path_by_build_id(key).parent_path();
    if (link.empty()) fail("there is no $HOME for perf's build-id cache");
    fs::create_directories(link.parent_path());
    if (!fs::is_directory(link)) {
        const fs::path inside = fs::path('/' + key.path).lexically_normal().relative_path();
        const fs::path folder = "../.." / inside / key.build_id;
        fs::create_directories(link.parent_path() / folder);
        fs::remove(link); // it may lead to a folder that was removed
        fs::create_directory_symlink(folder, link);
    }
    const fs::path temporary = link / fmt::format(".{}-{}", key.entry, gettid());
    try {
        write(temporary);
        fs::rename(temporary, link / key.entry);
    } catch (...) {
        unlink(temporary.c_str());
        throw;
    }
} catch (const fs::filesystem_error& error) {
    fail("{}: {}", path_by_build_id(key).string(), error.code().message());
}

} // namespace

bool is_cached(const CacheKey& key) {
    return is_regular_file(path_by_build_id(key));
}

// A hard link costs nothing, but changes with a file that is written over. Packages are not
// installed that way.
void cache_file(const CacheKey& key, const std::string& source) {
    const bool is_packaged = key.path.starts_with("/usr/") && !key.path.starts_with("/usr/local/");
    add_entry(key, [&](const fs::path& target) {
        if (is_packaged &&
            linkat(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), AT_SYMLINK_FOLLOW) == 0)
            return;
        // Not copy_file(), which would give a set-user-id bit to a file of ours.
        write_privately(target, std::ifstream(source, std::ios::binary).rdbuf());
    });
}

void cache_bytes(const CacheKey& key, Bytes bytes) {
    add_entry(key, [&](const fs::path& target) { write_privately(target, text_of(bytes)); });
}

} // namespace perfplug::record
