// SPDX-License-Identifier: MIT
// Files of glob patterns for the findings that a user has accepted.
#pragma once

#include <string>
#include <vector>

#include "common/check/report.h"

namespace perfplug::check {

class Suppressions {
public:
    void read(const std::string& path);

    // Removes the findings that a pattern matches, and returns how many.
    size_t apply(const std::string& file, std::vector<FrameFinding>& findings);
    // "FILE:LINE: PATTERN" for each that has matched nothing.
    std::vector<std::string> unused() const;

private:
    struct Pattern {
        std::string file, function; // `file` may be empty
        std::string origin;
        bool is_used = false;
    };

    std::vector<Pattern> patterns_;
};

} // namespace perfplug::check
