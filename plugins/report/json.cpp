// SPDX-License-Identifier: MIT
#include "common/base/json.h"

#include "plugins/report/views.h"

namespace perfplug {
namespace {

void add_subject(JsonWriter& json, const SubjectShare& share, const Grouping& grouping) {
    const Subject& subject = share.subject;
    const bool has_line = grouping.has(Key::line), has_file = grouping.has(Key::file);
    if (has_line || !subject.function.empty()) json.add("function", text_or_null(subject.function));
    if (grouping.has(Key::function)) json.add("inlined", share.is_inlined);
    if (grouping.has(Key::binary) || has_file) json.add("binary", text_or_null(subject.binary));
    if (has_file || has_line) json.add("file", text_or_null(subject.file));
    if (has_line) json.add("line", subject.line);
    if (grouping.has(Key::comm) || grouping.has(Key::thread) || grouping.has(Key::process))
        json.add("comm", subject.comm);
    if (grouping.has(Key::process)) json.add("pid", subject.pid);
    if (grouping.has(Key::thread)) json.add("tid", subject.tid);
}

void add_step(JsonWriter& json, std::string_view key, const ShareChange& step) {
    json.add_object(
        key, {{"old", 100 * step.before}, {"new", 100 * step.after}, {"noise", step.is_noise}});
}

// For a cost or a summary.
void add_side(JsonWriter& json, std::string_view key, const auto* side) {
    if (!side) return json.add(key, json_null);
    json.begin_object(key);
    add_members(json, *side);
    json.end();
}

} // namespace

std::string as_json(const TableView& view) {
    JsonWriter json;
    add_members(json, view.side.summary);
    json.begin_array("rows");
    for (const SubjectShare& share : view.side.shares) {
        if (!view.shows(share)) continue;
        json.begin_object();
        add_subject(json, share, view.settings.grouping);
        add_members(json, share.cost);
        json.end();
    }
    return json.finish();
}

// Flat, since a stack may be deeper than parsers let JSON nest.
std::string as_json(const TreeView& view) {
    JsonWriter json;
    add_members(json, view.summary);
    for (const CallTree& tree : view.trees) {
        const char* key = tree.direction == Direction::callers ? "callers" : "callees";
        json.add_objects(key, tree.branches, [&](const Branch& branch) {
            json.add("depth", branch.depth);
            if (branch.folded)
                json.add("folded", branch.folded);
            else
                add_subject(json, branch.share, view.settings.grouping);
            add_members(json, branch.share.cost);
        });
    }
    return json.finish();
}

std::string as_json(const DiffView& view) {
    constexpr const char* trends[] = {"grew", "shrank", "new", "gone", "noise"};
    JsonWriter json;
    add_side(json, "old", &view.before.summary);
    add_side(json, "new", &view.after.summary);
    json.begin_array("rows");
    for (const Change& change : view.changes) {
        if (change.size() < view.settings.limit.value_or(0)) continue;
        json.begin_object();
        add_subject(json, change.share(), view.settings.grouping);
        json.add({{"trend", trends[int(change.trend)]},
                  {"past_threshold", is_past_threshold(change, view.settings)}});
        add_step(json, "self", change.self);
        add_step(json, "total", change.total);
        add_side(json, "old", change.before ? &change.before->cost : nullptr);
        add_side(json, "new", change.after ? &change.after->cost : nullptr);
        json.end();
    }
    return json.finish();
}

} // namespace perfplug
