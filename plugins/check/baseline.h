// SPDX-License-Identifier: MIT
// The findings of an earlier run, so that only new ones fail. A line has a kind, a file and a
// function between tabs, and nothing that changes with a mere rebuild.
#pragma once

#include <map>

#include "common/check/report.h"

namespace perfplug::check {

constexpr std::string_view baseline_header = "# perfplug check baseline 1";

std::string baseline_line(std::string_view file, const FrameFinding& finding);

class Baseline {
public:
    void read(const std::string& path);

    // Removes the findings that it has, one for each of its lines, and returns how many.
    size_t apply(std::string_view file, std::vector<FrameFinding>& findings);
    // How many lines have matched nothing.
    size_t unused() const;

private:
    std::map<std::string, size_t> unused_;
};

} // namespace perfplug::check
