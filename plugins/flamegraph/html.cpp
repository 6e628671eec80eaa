// SPDX-License-Identifier: MIT
// Writes the graph into the page, as the JSON that page/profile.js describes.
#include <utility>

#include "common/plugin/json.h"
#include "plugins/flamegraph/graph.h"

namespace perfplug {
namespace {

constexpr char page_text[] =
#include "plugins/flamegraph/page.inc"
    ;
constexpr std::string_view page(page_text, sizeof page_text - 1);
constexpr std::string_view placeholder = "@PROFILE@";

constexpr size_t most_causes = 8;
constexpr size_t most_culprits = 4;

constexpr std::string_view kind_names[] = {"thread", "user",    "kernel",  "jit",
                                           "bpf",    "unknown", "missing", "truncated"};

template <class Item>
std::span<const Item> first(const std::vector<Item>& items, size_t most) {
    return std::span(items).first(std::min(items.size(), most));
}

std::string cause_json(const Cause& cause) {
    const auto name = [](const Culprit& culprit) { return json_string(culprit.function); };
    return fmt::format(
        R"({{"verdict":"{}","samples":{},"module":{},"why":{},"functions":{}}})",
        verdict_words(cause.verdict).key, cause.samples, json_string(base_name(cause.module)),
        json_string(reason_words(cause.reason).why),
        json_array(first(cause.culprits, cause.names_functions() ? most_culprits : 0), name));
}

std::string health_json(const Recording& recording) {
    const StackHealth& health = recording.health;
    const auto verdict_json = [&](const VerdictWords& words) {
        return fmt::format(R"({{"key":"{}","label":"{}","meaning":"{}","samples":{}}})", words.key,
                           words.label, words.meaning, health.by_verdict[words.verdict]);
    };
    return fmt::format(R"({{"samples":{},"trusted":{},"verdicts":{},"causes":{}}})", health.samples,
                       health.trusted(), json_array(all_verdicts, verdict_json),
                       json_array(first(health.causes, most_causes), cause_json));
}

std::string event_json(const Event& event) {
    return fmt::format(R"({{"name":{},"unit":{}}})", json_string(event.name),
                       json_string(event.unit));
}

std::string thread_json(const Thread& thread) {
    return fmt::format(R"({{"comm":{},"tid":{}}})", json_string(thread.comm), thread.tid);
}

std::string function_json(const Function& function) {
    return fmt::format(R"({{"name":{},"module":{},"kind":"{}","inlined":{}}})",
                       json_string(function.name), json_string(base_name(function.module)),
                       kind_names[size_t(function.kind)], function.inlined);
}

std::string line_json(const SourceLine& line) {
    return fmt::format(R"({{"file":{},"line":{},"text":{}}})", json_string(line.file), line.line,
                       json_string(line.text));
}

// Each value less the one before it: few digits, where the values mostly rise.
template <class Item>
std::string differences_json(const std::vector<Item>& items, uint32_t Item::*member) {
    int64_t last = 0;
    return json_array(items, [&](const Item& item) {
        const int64_t value = item.*member;
        return value - std::exchange(last, value);
    });
}

// The long lists go by column, which is shorter and quicker to parse.
std::string nodes_json(const std::vector<Node>& nodes) {
    const auto parent_distance = [&](const Node& node) { return &node - &nodes[node.parent]; };
    return fmt::format(R"({{"parentDistance":{},"func":{},"note":{}}})",
                       json_array(nodes, parent_distance), json_array(nodes, &Node::function),
                       json_array(nodes, &Node::note));
}

std::string calls_json(const std::vector<Call>& calls) {
    return fmt::format(R"({{"node":{},"line":{}}})", differences_json(calls, &Call::node),
                       json_array(calls, &Call::line));
}

std::string tallies_json(const std::vector<Tally>& tallies) {
    const auto column = [&](auto member) { return json_array(tallies, member); };
    return fmt::format(R"({{"recording":{},"event":{},"thread":{},"repaired":{},"recorded":{},)"
                       R"("line":{},"samples":{},"weight":{}}})",
                       column(&Tally::recording), column(&Tally::event), column(&Tally::thread),
                       differences_json(tallies, &Tally::repaired),
                       differences_json(tallies, &Tally::recorded), column(&Tally::line),
                       column(&Tally::samples), column(&Tally::weight));
}

std::string graph_json(const Graph& graph) {
    return fmt::format(
        R"({{"title":{},"weighsSamples":{},"health":{},"events":{},"threads":{},"functions":{},)"
        R"("lines":{},"notes":{},"nodes":{},"calls":{},"tallies":{}}})",
        json_string(graph.title), graph.weighs_samples, json_array(graph.recordings, health_json),
        json_array(graph.events, event_json), json_array(graph.threads, thread_json),
        json_array(graph.functions, function_json), json_array(graph.lines, line_json),
        json_array(graph.notes, json_string), nodes_json(graph.nodes), calls_json(graph.calls),
        tallies_json(graph.tallies));
}

} // namespace

std::string as_html(const Graph& graph) {
    return std::string(page).replace(page.find(placeholder), placeholder.size(), graph_json(graph));
}

} // namespace perfplug
