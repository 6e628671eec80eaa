// SPDX-License-Identifier: MIT
#include "common/terminal/table.h"

#include <numeric>

#include "common/base/text.h"
#include "common/profile/labels.h"
#include "common/terminal/fit.h"

namespace perfplug {
namespace {

constexpr size_t column_gap = 2;

std::string fitted(const Table::Cell& cell, Table::Kind kind, size_t width) {
    const size_t most_indent = width / 2;
    const std::string indent =
        cell.indent.size() <= most_indent ? cell.indent : cut_middle(cell.indent, most_indent);
    const auto cut = kind == Table::Kind::name   ? cut_name
                     : kind == Table::Kind::path ? cut_middle
                                                 : cut_end;
    return indent + cut(cell.text, width - indent.size());
}

} // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
    for (const Column& column : columns_)
        rows_[0].push_back({std::string(column.title), Ink::bold});
}

void Table::add(std::vector<Cell> row) {
    for (Cell& cell : row) cell.text = printable(cell.text);
    rows_.push_back(std::move(row));
}

// The widest column gives way, but the last, which is what the table is about, keeps thrice as
// much.
std::vector<size_t> Table::widths_within(size_t screen_width) const {
    constexpr size_t widest_padding = 60, narrowest = 4;
    const size_t last = columns_.size() - 1;
    std::vector<size_t> widths(columns_.size());
    for (const std::vector<Cell>& row : rows_)
        for (size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], row[i].indent.size() + width_of(row[i].text));
    for (size_t i = 0; i <= last; ++i)
        widths[i] = std::min(std::max(widths[i], columns_[i].least_width),
                             i == last ? screen_width : widest_padding);

    const auto claim = [&](size_t i) {
        const bool is_fixed = columns_[i].kind == Kind::number || widths[i] <= narrowest;
        return is_fixed ? 0 : widths[i] * (i == last ? 1 : 3);
    };
    while (std::accumulate(widths.begin(), widths.end(), last * column_gap) > screen_width) {
        size_t widest = 0;
        for (size_t i = 1; i <= last; ++i)
            if (claim(i) > claim(widest)) widest = i;
        if (claim(widest) == 0) break;
        --widths[widest];
    }
    return widths;
}

std::vector<std::vector<Table::Cell>> Table::lay_out(size_t screen_width) const {
    const std::vector<size_t> widths = widths_within(screen_width);
    std::vector<std::vector<Cell>> lines;
    for (const std::vector<Cell>& row : rows_) {
        std::vector<Cell>& line = lines.emplace_back();
        for (size_t i = 0, gap = 0; i < row.size(); ++i) {
            const Kind kind = columns_[i].kind;
            std::string text = screen_width == Screen::unlimited ? row[i].indent + row[i].text
                                                                 : fitted(row[i], kind, widths[i]);
            const size_t padding = widths[i] - std::min(widths[i], width_of(text));
            const size_t before = kind == Kind::number ? padding : 0;
            line.push_back({std::move(text), row[i].ink, std::string(gap + before, ' ')});
            gap = column_gap + padding - before;
        }
    }
    return lines;
}

void Table::print(Screen& screen) const {
    for (const std::vector<Cell>& cells : lay_out(screen.width())) {
        std::string line;
        for (const Cell& cell : cells) line += cell.indent + screen.painted(cell.ink, cell.text);
        screen.add_row(line.erase(line.find_last_not_of(' ') + 1));
    }
}

Table::Cell share_cell(uint64_t part, uint64_t whole) {
    if (part == 0 || whole == 0) return {};
    return {percent(part, whole), heat_of(double(part) / double(whole))};
}

} // namespace perfplug
