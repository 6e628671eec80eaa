// SPDX-License-Identifier: MIT
#pragma once

#include <vector>

#include "common/base/bytes.h"

namespace perfplug::python {

// The line of each of a code object's instructions, which are counted in units of two bytes.
class LineTable {
public:
    // `minor` is 11 for Python 3.11. Throws OutOfBounds if the table is cut short.
    LineTable(unsigned minor, Bytes table, int32_t first_line);

    // 0 if it has none.
    uint32_t line_at(uint64_t unit) const;
    size_t size() const { return rows_.size(); }

private:
    struct Row {
        uint32_t start, line;
    };

    void add(uint64_t start, int64_t line);
    void read_line_numbers(Cursor table, int64_t line);
    void read_line_ranges(Cursor table, int64_t line);
    void read_locations(Cursor table, int64_t line);

    std::vector<Row> rows_;
};

} // namespace perfplug::python
