// SPDX-License-Identifier: MIT
// The folders in which a recorded path is looked for.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace perfplug {

struct SearchPlaces {
    // All values of one of the host's options, in order.
    using OptionValues = std::function<std::vector<std::string>(const char* name)>;

    // From --symfs, --search-path and --buildid-dir. Throws an Error if a folder is absent.
    static SearchPlaces from_options(const OptionValues& values_of);

    // Where `path` is: below --symfs, or where it says.
    std::string in_symfs(const std::string& path) const;
    // Where --search-path may have it: below each folder, and right in it.
    std::vector<std::string> in_added_folders(const std::string& path) const;
    // Both of those, and between them below `process_root` unless that is empty.
    std::vector<std::string> everywhere(const std::string& path,
                                        const std::string& process_root = "") const;

    std::string symfs;          // empty if not given
    bool is_symfs_flat = false; // it holds files by their base names alone
    std::vector<std::string> added_folders;
    std::string build_id_cache;
};

} // namespace perfplug
