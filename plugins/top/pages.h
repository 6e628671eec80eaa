// SPDX-License-Identifier: MIT
// The tables: what they add up, and how they put it.
#pragma once

#include "common/terminal/table.h"
#include "plugins/top/settings.h"
#include "plugins/top/window.h"

namespace perfplug::top {

// Which table, and of what.
struct Topic {
    enum class Kind : uint8_t { functions, callers, threads };

    Kind kind = Kind::functions;
    SharedActivity thread = {};             // only its thread counts, unless it is null
    std::vector<const Function*> path = {}; // of callers: a function, and the callers chosen so far
    std::string_view state = {};            // of callers: only this one counts, unless it is empty
};

struct Row {
    const Function* function = nullptr; // null for the stacks that have no caller
    std::string_view state = {};
    SharedActivity thread = {};
    uint64_t self = 0, total = 0;
    uint64_t running = 0, runnable = 0; // of a thread

    bool is_same(const Row& other) const;
};

class Page {
public:
    Page(const Snapshot& snapshot, Topic topic, const Choices& choices);

    // Largest first.
    const std::vector<Row>& rows() const { return rows_; }
    // Such as "Running time in 5.0 s: 98% of a CPU, in 3 threads".
    std::string summary() const;
    // What the table is limited to, or empty.
    std::string scope() const;
    // `to_text` gets every name.
    Table table(std::span<const Row> rows, std::string (*to_text)(std::string_view)) const;

private:
    using Times = std::vector<std::pair<SharedActivity, uint64_t>>;

    void add_functions(const Times& times);
    void add_callers(const Times& times);
    void add_threads(const Times& times);

    Topic topic_;
    Choices choices_;
    uint64_t length_, lost_, whole_ = 0, hidden_ = 0;
    size_t thread_count_ = 0;
    std::vector<Row> rows_;
};

} // namespace perfplug::top
