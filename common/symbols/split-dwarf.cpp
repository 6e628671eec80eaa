// SPDX-License-Identifier: MIT
#include "common/symbols/split-dwarf.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/elf/compressed-sections.h"
#include "common/symbols/running-process.h"

namespace perfplug {

SplitDwarf::SplitDwarf(FileSearch& search, std::string name, std::vector<std::string> files)
    : search_(search), name_(std::move(name)), files_(std::move(files)) {}

std::vector<std::string> SplitDwarf::package_paths() const {
    const std::string root = process_root_of(files_.front());
    std::vector<std::string> paths;
    for (const std::string& file : files_) {
        paths.push_back(file + ".dwp");
        if (constexpr std::string_view debug = ".debug"; file.ends_with(debug))
            paths.push_back(file.substr(0, file.size() - debug.size()) + ".dwp");
    }
    if (!name_.starts_with('/')) return paths;
    for (const std::string& path : {name_ + ".dwp", "/usr/lib/debug" + name_ + ".dwp"})
        std::ranges::copy(search_.places().everywhere(path, root), std::back_inserter(paths));
    return paths;
}

std::vector<std::string> SplitDwarf::unit_paths(const std::string& file_name,
                                                const std::string& build_folder) const {
    const std::string as_built = file_name.starts_with('/') || build_folder.empty()
                                     ? file_name
                                     : build_folder + '/' + file_name;
    std::vector<std::string> paths = {as_built};
    // The build's folder may have moved, or have been left out by -fdebug-prefix-map.
    for (const std::string& path : {as_built, file_name}) {
        const std::string absolute = path.starts_with('/') ? path : '/' + path;
        std::ranges::copy(search_.places().everywhere(absolute, process_root_of(files_.front())),
                          std::back_inserter(paths));
        for (const std::string& file : files_) paths.push_back(folder_part(file) + path);
    }
    for (const std::string& file : files_)
        paths.push_back(folder_part(file).append(base_name(file_name)));
    return paths;
}

const DwarfPackage* SplitDwarf::package_at(const std::string& path) {
    const auto [entry, is_new] = by_path_.try_emplace(path);
    try {
        if (is_new && is_regular_file(path)) {
            ElfFile file = search_.open(path);
            std::optional<ElfFile> plain = search_.unpacked(file, SectionKinds::all);
            entry->second.emplace(std::move(plain ? *plain : file));
        }
    } catch (const Error& error) {
        search_.warn(
            fmt::format("{}; the inlined frames that it describes are left out", error.what()));
    }
    return entry->second ? &*entry->second : nullptr;
}

std::unique_ptr<SplitUnit> SplitDwarf::find(Dwarf_Die skeleton, const std::string& file_name,
                                            const std::string& build_folder) {
    for (const auto& paths : {package_paths(), unit_paths(file_name, build_folder)})
        for (const std::string& path : paths)
            if (const DwarfPackage* package = package_at(path))
                if (auto unit = SplitUnit::open(skeleton, *package)) return unit;

    const std::string problem = fmt::format(
        "{}: inlined frames are left out, since part of its DWARF is in {}, which is missing or "
        "from another build",
        name_, file_name);
    if (std::exchange(has_warned_, true))
        search_.trace(problem);
    else
        search_.warn(
            fmt::format("{}. Pass --search-path with the folder of its .dwo files or of "
                        "{}.dwp",
                        problem, base_name(name_)));
    return nullptr;
}

} // namespace perfplug
