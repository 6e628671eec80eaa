// SPDX-License-Identifier: MIT
// From an offset in a function's bytecode or instructions to its line, and to what was inlined.
#pragma once

#include "common/runtimes/live-name.h"
#include "common/runtimes/v8/functions.h"

namespace perfplug::js {

class CodeMap {
public:
    // A line of the code's own function, or of an inlined one.
    struct Site {
        int32_t inlining = -1;
        uint32_t line = 0;

        bool operator==(const Site&) const = default;
    };

    // Until its first row, the code is at `line`.
    CodeMap(const Function& outermost, uint32_t line);

    // Gives the inlining, which count from 0. Each comes after the one that it is called from.
    int32_t add_inlining(const Function& function, Site call);
    // In rising order.
    void add_row(uint32_t offset, Site site);
    Site site_of(SourcePosition source) const;

    SharedName name_at(uint32_t offset);
    // For a frame that doesn't say where it is.
    SharedName name_without_line() { return name_of({}); }
    size_t bytes_used() const;

private:
    struct Inlining {
        std::string name;
        std::shared_ptr<const Script> script;
        Site call{};
    };
    struct Row {
        uint32_t offset = 0;
        Site site;
    };

    const Inlining& function_of(int32_t inlining) const;
    SharedName name_of(Site site);

    std::vector<Inlining> functions_; // the code's own comes first
    std::vector<Row> rows_;
    HashMap<std::pair<int32_t, uint32_t>, SharedName> names_;
};

} // namespace perfplug::js
