// SPDX-License-Identifier: MIT
#include "common/base/json.h"

#include "plugins/report/views.h"

namespace perfplug {
namespace {

std::string text_or_null(const std::string& text) {
    return text.empty() ? "null" : json_string(text);
}

// Each member ends in a comma.
std::string subject_members(const Share& share, const Grouping& grouping) {
    const Subject& subject = share.subject;
    std::string text;
    const auto add = [&](bool is_wanted, const char* name, const auto& value) {
        if (is_wanted) text += fmt::format(R"("{}":{},)", name, value);
    };
    const bool has_line = grouping.has(Key::line), has_file = grouping.has(Key::file);
    add(has_line || !subject.function.empty(), "function", text_or_null(subject.function));
    add(grouping.has(Key::function), "inlined", share.is_inlined);
    add(grouping.has(Key::binary) || has_file, "binary", text_or_null(subject.binary));
    add(has_file || has_line, "file", text_or_null(subject.file));
    add(has_line, "line", subject.line);
    add(grouping.has(Key::comm) || grouping.has(Key::thread) || grouping.has(Key::process), "comm",
        json_string(subject.comm));
    add(grouping.has(Key::process), "pid", subject.pid);
    add(grouping.has(Key::thread), "tid", subject.tid);
    return text;
}

// Flat, since a stack may be deeper than parsers let JSON nest.
std::string branch_json(const Branch& branch, const Grouping& grouping) {
    return fmt::format(R"({{"depth":{},{}{}}})", branch.depth,
                       branch.folded ? fmt::format(R"("folded":{},)", branch.folded)
                                     : subject_members(branch.share, grouping),
                       json_members(branch.share.cost));
}

std::string step_json(const Step& step) {
    return fmt::format(R"({{"old":{:.4f},"new":{:.4f},"noise":{}}})", 100 * step.before,
                       100 * step.after, step.is_noise);
}

std::string change_json(const Change& change, const Settings& settings) {
    constexpr const char* trends[] = {"grew", "shrank", "new", "gone", "noise"};
    const auto cost_json = [](const Share* share) {
        return share ? '{' + json_members(share->cost) + '}' : "null";
    };
    return fmt::format(
        R"({{{}"trend":"{}","past_threshold":{},"self":{},"total":{},"old":{},"new":{}}})",
        subject_members(change.share(), settings.grouping), trends[int(change.trend)],
        is_past_threshold(change, settings), step_json(change.self), step_json(change.total),
        cost_json(change.before), cost_json(change.after));
}

} // namespace

std::string as_json(const TableView& view) {
    std::vector<const Share*> shown;
    for (const Share& share : view.side.shares)
        if (view.shows(share)) shown.push_back(&share);
    const std::string rows = json_array(shown, [&](const Share* share) {
        return fmt::format("\n{{{}{}}}", subject_members(*share, view.settings.grouping),
                           json_members(share->cost));
    });
    return fmt::format("{{{},\"rows\":{}}}\n", json_members(view.side.summary), rows);
}

std::string as_json(const TreeView& view) {
    std::string text = '{' + json_members(view.summary);
    for (const CallTree& tree : view.trees)
        text +=
            fmt::format(R"(,"{}":{})", tree.direction == Direction::callers ? "callers" : "callees",
                        json_array(tree.branches, [&](const Branch& branch) {
                            return '\n' + branch_json(branch, view.settings.grouping);
                        }));
    return text + "}\n";
}

std::string as_json(const DiffView& view) {
    std::vector<const Change*> shown;
    for (const Change& change : view.changes)
        if (change.size() >= view.settings.limit.value_or(0)) shown.push_back(&change);
    const std::string rows = json_array(
        shown, [&](const Change* change) { return '\n' + change_json(*change, view.settings); });
    return fmt::format("{{\"old\":{{{}}},\"new\":{{{}}},\"rows\":{}}}\n",
                       json_members(view.before.summary), json_members(view.after.summary), rows);
}

} // namespace perfplug
