// SPDX-License-Identifier: MIT
// Writes the graph into the page, as the JSON that page/profile.js describes.
#include "common/base/json.h"
#include "common/base/text.h"
#include "plugins/flamegraph/packed-graph.h"

namespace perfplug {
namespace {

constexpr char page_text[] =
#include "plugins/flamegraph/page.inc"
    ;
constexpr std::string_view page(page_text, sizeof page_text - 1);
constexpr std::string_view placeholder = "@PROFILE@";

// Up to this size the names stay readable, so that grep finds them in the page.
constexpr size_t most_plain_bytes = 128 << 10;

constexpr std::string_view kind_names[] = {"thread", "user",    "kernel",    "jit",      "language",
                                           "bpf",    "unknown", "runnable",  "disk",     "asleep",
                                           "waker",  "missing", "truncated", "unsampled"};

std::string names_json(const Graph& graph) {
    JsonWriter json;
    json.add_objects("threads", graph.threads, [&](const Thread& thread) {
        json.add({{"comm", thread.comm}, {"group", thread.group}, {"tid", thread.tid}});
    });
    json.add_objects("functions", graph.functions, [&](const FrameLabel& function) {
        json.add({{"name", function.name},
                  {"module", base_name(function.module)},
                  {"kind", kind_names[size_t(function.kind)]},
                  {"inlined", function.inlined}});
    });
    json.add_objects("lines", graph.lines, [&](const ShownLine& line) {
        json.add({{"file", line.file}, {"line", line.line}, {"text", line.text}});
    });
    json.add_objects("findings", graph.findings, [&](const RepairFinding& finding) {
        json.add({{"verdict", verdict_key(finding.verdict, finding.reason)},
                  {"why", reason_words(finding.reason).why},
                  {"module", finding.module},
                  {"culprit", finding.function}});
    });
    json.add_objects("activities", graph.activities, [&](const Activity& activity) {
        json.add({{"state", unsigned(activity.state)},
                  {"blocker", activity.blocker},
                  {"wait", activity.wait}});
    });
    return json.finish();
}

std::string graph_json(const Graph& graph, const Host& host) {
    JsonWriter json;
    json.add({{"title", graph.title},
              {"weighsSamples", graph.weighs_samples},
              {"hidesIdle", graph.hides_idle},
              {"foldsRuntime", graph.folds_runtime}});
    json.add_array("notices", graph.notices);
    json.add_objects("recordings", graph.recordings, [&](const Recording& recording) {
        json.add_array("losses", describe_losses(recording.coverage.losses));
        json.add_array("remedies", recording.remedies);
    });
    json.add_objects("events", graph.events, [&](const GraphEvent& event) {
        json.add({{"name", event.name}, {"unit", event.unit}});
    });
    json.add_objects("verdicts", all_verdicts, [&](const VerdictWords& words) {
        json.add({{"key", words.key}, {"label", words.label}, {"meaning", words.meaning}});
    });
    json.add_objects("notes", graph.notes, [&](const Note& note) {
        json.add({{"why", note.why}, {"dropped", note.dropped}});
    });
    if (const std::string names = names_json(graph); names.size() <= most_plain_bytes)
        json.add_document("names", names);
    else
        json.add("names", pack(names));
    add_packed_members(json, graph, host);
    return json.finish();
}

} // namespace

std::string as_html(const Graph& graph, const Host& host) {
    return std::string(page).replace(page.find(placeholder), placeholder.size(),
                                     graph_json(graph, host));
}

} // namespace perfplug
