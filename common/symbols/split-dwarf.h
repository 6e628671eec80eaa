// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "common/symbols/file-search.h"
#include "common/symbols/split-unit.h"

namespace perfplug {

// Finds the split units of one binary, in its package or in their own files.
class SplitDwarf {
public:
    // `files` are the binary's own and its debug file's paths; `name` is the recorded one.
    SplitDwarf(FileSearch& search, std::string name, std::vector<std::string> files);

    // Null, after one warning for the binary, if it is nowhere. `file_name` and `build_folder` are
    // what the skeleton says.
    std::unique_ptr<SplitUnit> find(Dwarf_Die skeleton, const std::string& file_name,
                                    const std::string& build_folder);

private:
    std::vector<std::string> package_paths() const;
    std::vector<std::string> unit_paths(const std::string& file_name,
                                        const std::string& build_folder) const;
    const DwarfPackage* package_at(const std::string& path);

    FileSearch& search_;
    std::string name_;
    std::vector<std::string> files_;
    std::map<std::string, std::optional<DwarfPackage>> by_path_;
    bool has_warned_ = false;
};

} // namespace perfplug
