// SPDX-License-Identifier: MIT
// Columns that share a screen's width.
#pragma once

#include "common/terminal/screen.h"

namespace perfplug {

class Table {
public:
    // How a column gives way. Numbers never do, and stand on the right.
    enum class Kind { number, name, path, text };

    struct Column {
        std::string_view title;
        Kind kind = Kind::number;
        size_t least_width = 0; // where there is room
    };

    struct Cell {
        std::string text = {}; // any bytes
        Ink ink = Ink::plain;
        std::string indent = {}; // in ASCII, such as a tree's branches
    };

    explicit Table(std::vector<Column> columns);

    void add(std::vector<Cell> row);
    // The titles, then the rows, with each text cut to fit and the spaces before it as its indent.
    std::vector<std::vector<Cell>> lay_out(size_t screen_width) const;
    void print(Screen& screen) const;

private:
    std::vector<size_t> widths_within(size_t screen_width) const;

    std::vector<Column> columns_;
    std::vector<std::vector<Cell>> rows_;
};

// "12.3%" in the colour of its heat. Blank if it is none.
Table::Cell share_cell(uint64_t part, uint64_t whole);

} // namespace perfplug
