// SPDX-License-Identifier: MIT
// The three kinds of report, each as text and as JSON.
#pragma once

#include "plugins/report/call-tree.h"
#include "plugins/report/changes.h"

namespace perfplug {

struct TableView {
    const Settings& settings;
    const Side& side;
    std::span<const TimeSplit> splits{}; // by row, if those are threads in wall-clock time

    bool shows(const SubjectShare& share) const {
        return double(measured(share.cost, settings.measure).weight) >=
               settings.limit.value_or(0) * double(side.summary.all.weight);
    }
};

struct TreeView {
    const Settings& settings;
    const Summary& summary;
    std::span<const CallTree> trees;
};

struct DiffView {
    const Settings& settings;
    std::span<const Side> before;
    const Side& after;
    std::span<const Change> changes;
};

void note_hidden(Screen& screen, size_t count);
void print_rows(Screen& screen, const Settings& settings, const Summary& summary,
                std::span<const SubjectShare* const> shares);
void add_members(JsonWriter& json, const TableView& view);

void print(Screen& screen, const TableView& view);
void print(Screen& screen, const TreeView& view);
void print(Screen& screen, const DiffView& view);

std::string as_json(const TableView& view);
std::string as_json(const TreeView& view);
std::string as_json(const DiffView& view);

} // namespace perfplug
