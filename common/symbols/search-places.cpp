// SPDX-License-Identifier: MIT
#include "common/symbols/search-places.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/text.h"
#include "common/symbols/perf-config.h"

namespace perfplug {
namespace {

void require_folder(std::string_view option, const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) fail("--{} {}: {}", option, path, std::strerror(errno));
    if (!S_ISDIR(status.st_mode) && option == "search-path")
        fail("--{} {}: not a folder; give the one that the file is in", option, path);
}

// DIR[,LAYOUT]. A folder's own name may hold a comma too.
void set_symfs(SearchPlaces& places, const std::string& given) {
    places.symfs = given;
    if (const size_t comma = given.rfind(',');
        comma != given.npos && access(given.c_str(), F_OK) != 0) {
        const char* layout = &given[comma + 1];
        const std::string folder = given.substr(0, comma);
        places.is_symfs_flat = strcasecmp(layout, "flat") == 0;
        if (places.is_symfs_flat || strcasecmp(layout, "hierarchy") == 0)
            places.symfs = folder;
        else if (access(folder.c_str(), F_OK) == 0)
            fail_usage("--symfs {}: the layout is flat or hierarchy, not '{}'", given, layout);
    }
    require_folder("symfs", places.symfs);
}

} // namespace

SearchPlaces SearchPlaces::from_options(const OptionValues& values_of) {
    SearchPlaces places;
    if (const auto given = values_of("symfs"); !given.empty()) set_symfs(places, given.back());
    places.added_folders = values_of("search-path");
    for (const std::string& folder : places.added_folders) require_folder("search-path", folder);
    if (const auto given = values_of("buildid-dir"); !given.empty())
        places.build_id_cache = given.back();
    else
        places.build_id_cache =
            places.symfs.empty() ? build_id_cache_folder() : places.symfs + "/.debug";
    return places;
}

std::string SearchPlaces::in_symfs(const std::string& path) const {
    return is_symfs_flat ? fmt::format("{}/{}", symfs, base_name(path)) : symfs + path;
}

std::vector<std::string> SearchPlaces::in_added_folders(const std::string& path) const {
    std::vector<std::string> paths;
    for (const std::string& folder : added_folders) {
        paths.push_back(folder + path);
        paths.push_back(fmt::format("{}/{}", folder, base_name(path)));
    }
    return paths;
}

std::vector<std::string> SearchPlaces::everywhere(const std::string& path,
                                                  const std::string& process_root) const {
    std::vector<std::string> paths = in_added_folders(path);
    if (!process_root.empty()) paths.insert(paths.begin(), process_root + path);
    paths.insert(paths.begin(), in_symfs(path));
    return paths;
}

} // namespace perfplug
