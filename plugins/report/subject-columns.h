// SPDX-License-Identifier: MIT
// The columns that say what a row is about.
#pragma once

#include "common/profile/breakdown.h"
#include "common/terminal/table.h"

namespace perfplug {

class SubjectColumns {
public:
    // A path is shown by its last parts: as many as tell it from the others in `shares`.
    SubjectColumns(const Grouping& grouping, std::span<const SubjectShare* const> shares);

    // Each adds to the columns or cells that it is given.
    Table table(std::vector<Table::Column> columns) const;
    std::vector<Table::Cell> row(std::vector<Table::Cell> cells, const SubjectShare& share) const;

    std::string text(const SubjectShare& share, Key key) const;

private:
    std::string short_path(const std::string& path) const;

    const Grouping& grouping_;
    HashMap<std::string_view, size_t> paths_by_end_;
};

} // namespace perfplug
