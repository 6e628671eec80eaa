// SPDX-License-Identifier: MIT
// Writes the graph into the page, as the JSON that page/profile.js describes.
#include "common/base/json.h"
#include "plugins/flamegraph/column.h"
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

constexpr std::string_view kind_names[] = {"thread",  "user",    "kernel",    "jit",      "bpf",
                                           "unknown", "missing", "truncated", "unsampled"};

std::string verdict_json(const VerdictWords& words) {
    return fmt::format(R"({{"key":"{}","label":"{}","meaning":"{}"}})", words.key, words.label,
                       words.meaning);
}

std::string finding_json(const Finding& finding) {
    return fmt::format(R"({{"verdict":"{}","why":{},"module":{},"culprit":{}}})",
                       verdict_key(finding.verdict, finding.reason),
                       json_string(reason_words(finding.reason).why), json_string(finding.module),
                       json_string(finding.function));
}

std::string recording_json(const Recording& recording) {
    return fmt::format(R"({{"losses":{},"remedies":{}}})",
                       json_array(describe_losses(recording.coverage.losses), json_string),
                       json_array(recording.remedies, json_string));
}

std::string note_json(const Note& note) {
    return fmt::format(R"({{"why":{},"dropped":{}}})", json_string(note.why), note.dropped);
}

std::string event_json(const Event& event) {
    return fmt::format(R"({{"name":{},"unit":{}}})", json_string(event.name),
                       json_string(event.unit));
}

std::string thread_json(const Thread& thread) {
    return fmt::format(R"({{"comm":{},"tid":{}}})", json_string(thread.comm), thread.tid);
}

std::string function_json(const FrameLabel& function) {
    return fmt::format(R"({{"name":{},"module":{},"kind":"{}","inlined":{}}})",
                       json_string(function.name), json_string(base_name(function.module)),
                       kind_names[size_t(function.kind)], function.inlined);
}

std::string line_json(const SourceLine& line) {
    return fmt::format(R"({{"file":{},"line":{},"text":{}}})", json_string(line.file), line.line,
                       json_string(line.text));
}

std::string names_json(const Graph& graph) {
    const std::string names = fmt::format(
        R"({{"threads":{},"functions":{},"lines":{},"findings":{}}})",
        json_array(graph.threads, thread_json), json_array(graph.functions, function_json),
        json_array(graph.lines, line_json), json_array(graph.findings, finding_json));
    return names.size() <= most_plain_bytes ? names : packed_json(names);
}

std::string graph_json(const Graph& graph) {
    return fmt::format(R"({{"title":{},"notices":{},"recordings":{},"weighsSamples":{},)"
                       R"("events":{},"verdicts":{},"notes":{},"names":{},{}}})",
                       json_string(graph.title), json_array(graph.notices, json_string),
                       json_array(graph.recordings, recording_json), graph.weighs_samples,
                       json_array(graph.events, event_json), json_array(all_verdicts, verdict_json),
                       json_array(graph.notes, note_json), names_json(graph),
                       packed_members(graph));
}

} // namespace

std::string as_html(const Graph& graph) {
    return std::string(page).replace(page.find(placeholder), placeholder.size(), graph_json(graph));
}

} // namespace perfplug
