// SPDX-License-Identifier: MIT
// Where the findings are and what caused them, for runs with more than anyone would read.
#pragma once

#include <map>

#include "plugins/check/file-checker.h"

namespace perfplug::check {

class Breakdown {
public:
    struct Row {
        std::string key, text;
        uint64_t findings = 0;
    };

    void add(const CheckedFile& file);

    // Both have the most findings first.
    std::vector<Row> by_file() const;
    std::vector<Row> by_cause() const;

private:
    std::vector<Row> files_;
    std::map<std::string_view, Row> causes_;
};

} // namespace perfplug::check
