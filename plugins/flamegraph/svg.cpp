// SPDX-License-Identifier: MIT
// The static picture: the page's flame view in its light theme, with no script.
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <tuple>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/profile/labels.h"
#include "common/terminal/fit.h"
#include "plugins/flamegraph/graph.h"

namespace perfplug {
namespace {

constexpr double picture_width = 1200, margin = 12, graph_width = picture_width - 2 * margin;
constexpr double row_height = 18, box_height = 17, baseline = 12.5, gap = 1;
constexpr double letter_width = 6.7, label_margin = 4; // of the 11-pixel monospace font
constexpr double narrowest_box = 0.4;
constexpr double swatch_width = 16;
constexpr double title_height = 40;

constexpr std::string_view ink = "#211d17", marker_ink = "#ffffff", hatch = "url(#hatch)";
constexpr std::string_view more = "#f0564f", less = "#3f8fe8", same = "#e7e4dd";
constexpr std::string_view verdict_colours[] = {"#2f9e6b", "#3f8fe8", "#b3ac9f", "#d8434f"};
constexpr double inlined_strength = 0.4, shades[] = {1, 0.92, 0.84, 0.76};

struct Look {
    std::string_view colour, label, text_colour = ink;
};

// By Kind.
constexpr Look looks[] = {{"#dedad1", ""},
                          {"#f9a34a", "user"},
                          {"#6fb1f5", "kernel"},
                          {"#6fcb85", "JIT"},
                          {"#5fcdbb", "language"},
                          {"#b899f5", "BPF"},
                          {"#cdc5b6", "unmapped"},
                          {"#f5d033", "waiting for a CPU"},
                          {"#7d1a45", "asleep on disk", marker_ink},
                          {"#3a5fd0", "asleep", marker_ink},
                          {"#5b3a9e", "woken by", marker_ink},
                          {"#434a57", "frames missing", marker_ink},
                          {"#c22f3d", "stack cut off", marker_ink},
                          {"#6f6a60", "not sampled", marker_ink}};

// The nodes that have one path of functions: they differ only in which frames repair added.
struct Box {
    std::vector<uint32_t> nodes;
    uint32_t function = 0, row = 0;
    Weights weights{};
    uint64_t start = 0; // the weight to its left
    uint64_t added = 0; // the weight in which repair added this frame
};

class BoxLayout {
public:
    explicit BoxLayout(const Graph& graph)
        : graph_(graph), weights_(node_weights(graph)), children_(graph.nodes.size()) {
        for (uint32_t node = 1; node < graph.nodes.size(); ++node)
            children_[graph.nodes[node].parent].push_back(node);
    }

    // Those that are wide enough to see, row by row.
    std::vector<Box> boxes() const {
        std::vector<Box> boxes{{.nodes = {0}, .weights = weights_[0]}};
        const double least = double(weights_[0][new_side]) * narrowest_box / graph_width;
        for (size_t i = 0; i < boxes.size(); ++i)
            for (Box& child : split(boxes[i]))
                if (double(child.weights[new_side]) > least) boxes.push_back(std::move(child));
        return boxes;
    }

private:
    std::vector<Box> split(const Box& box) const {
        std::vector<uint32_t> nodes;
        for (const uint32_t node : box.nodes)
            nodes.insert(nodes.end(), children_[node].begin(), children_[node].end());
        std::ranges::sort(nodes, {}, [&](uint32_t node) {
            const uint32_t& function = graph_.nodes[node].function;
            return std::tie(graph_.functions[function].name, function);
        });
        std::vector<Box> children;
        uint64_t start = box.start;
        for (const uint32_t id : nodes) {
            const Node& node = graph_.nodes[id];
            if (children.empty() || children.back().function != node.function)
                children.push_back({{}, node.function, box.row + 1, {}, start});
            Box& child = children.back();
            child.nodes.push_back(id);
            for (const Side side : {new_side, base_side}) child.weights[side] += weights_[id][side];
            if (node.note) child.added += weights_[id][new_side];
            start += weights_[id][new_side];
        }
        return children;
    }

    const Graph& graph_;
    std::vector<Weights> weights_; // of each node with all below it
    std::vector<std::vector<uint32_t>> children_;
};

std::string rectangle(double x, double y, double width, std::string_view fill,
                      double strength = 1) {
    const std::string opacity = strength < 1 ? fmt::format(R"( opacity="{:.2f}")", strength) : "";
    return fmt::format(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2" fill="{}"{}/>)",
                       x, y, std::max(width - gap, width * 0.75), box_height, fill, opacity);
}

std::string label(double x, double y, std::string_view text, std::string_view colour = ink) {
    return fmt::format(R"(<text x="{:.1f}" y="{}" fill="{}">{}</text>)", x, y + baseline, colour,
                       xml_text(text));
}

// A name that doesn't fit first loses its scopes, as on the page, and then its end.
std::string fitted(std::string_view name, size_t columns) {
    size_t start = 0;
    if (width_of(name) > columns) {
        int depth = 0;
        for (size_t i = 0; i < name.size(); ++i) {
            if (std::strchr("<({", name[i])) ++depth;
            if (std::strchr(">)}", name[i])) --depth;
            if (depth == 0 && name.substr(i).starts_with("::")) start = i + 2;
            if (depth == 0 && name.substr(start).starts_with("operator")) break;
        }
    }
    return cut_end(name.substr(start), columns);
}

// A row of texts, each after a swatch.
class KeyRow {
public:
    explicit KeyRow(double y) : y_(y) {}

    void add(std::initializer_list<std::string_view> fills, std::string_view text,
             double strength = 1) {
        for (const std::string_view fill : fills)
            svg_ += rectangle(x_, y_, swatch_width, fill, strength);
        if (fills.size()) x_ += swatch_width + label_margin;
        svg_ += label(x_, y_, text) + '\n';
        x_ += double(width_of(text)) * letter_width + swatch_width;
    }
    const std::string& svg() const { return svg_; }

private:
    std::string svg_;
    double x_ = margin, y_;
};

class Picture {
public:
    explicit Picture(const Graph& graph)
        : graph_(graph),
          boxes_(BoxLayout(graph).boxes()),
          heading_(heading_rows()),
          bottom_(title_height + row_height * double(heading_.size() + boxes_.back().row + 2)) {}

    std::string svg() const {
        std::string text = fmt::format(
            R"svg(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="11">
<defs><pattern id="hatch" width="4.5" height="4.5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="1.7" height="4.5" fill="#ffffff" opacity="0.72"/></pattern></defs>
<rect width="100%" height="100%" fill="#ffffff"/>
<text x="{2}" y="26" font-family="sans-serif" font-size="16" fill="{3}"><tspan font-weight="bold">{4}</tspan><tspan dx="12" font-size="12">{5}</tspan></text>
)svg",
            picture_width, bottom_ + row_height + 2 * margin, margin, ink, xml_text(graph_.title),
            xml_text(graph_.events[0].name));
        for (const KeyRow& row : heading_) text += row.svg();
        for (const Box& box : boxes_) text += draw(box);
        return text + legend() + "</svg>\n";
    }

private:
    double share(uint64_t weight, Side side) const {
        return double(weight) / double(std::max<uint64_t>(boxes_[0].weights[side], 1));
    }

    bool is_wall_time() const {
        return graph_.activities.size() > 1 && graph_.events[0].unit == "nanoseconds";
    }

    // For each recording its verdicts, and below them what it lacks.
    std::vector<KeyRow> heading_rows() const {
        std::vector<KeyRow> rows;
        const auto new_row = [&]() -> KeyRow& {
            return rows.emplace_back(title_height + row_height * double(rows.size()));
        };
        for (size_t side = 0; side < graph_.recordings.size(); ++side) {
            const StackHealth& health = graph_.recordings[side].health;
            const char* which = !graph_.is_diff() ? "" : side == new_side ? "new: " : "base: ";
            new_row().add({}, fmt::format("{}{} of {} can be trusted", which,
                                          percent(health.trusted(), health.samples),
                                          health.describe(health.samples)));
            for (const VerdictWords& words : all_verdicts)
                rows.back().add(
                    {verdict_colours[words.verdict]},
                    fmt::format("{} {}", percent(health.by_verdict[words.verdict], health.samples),
                                words.label));
            if (const auto gaps = describe_gaps(graph_.recordings[side].coverage); !gaps.empty())
                new_row().add({}, fmt::format("{}{}", which, fmt::join(gaps, "; ")));
        }
        return rows;
    }

    std::string describe(const Box& box) const {
        const FrameLabel& function = graph_.functions[box.function];
        const auto part = [&](Side side) {
            return percent(box.weights[side], boxes_[0].weights[side]);
        };
        std::string text = fmt::format("{} ({}", function.name, part(new_side));
        if (is_wall_time()) text += ", " + seconds_text(box.weights[new_side]);
        if (graph_.is_diff()) text += fmt::format(", was {}", part(base_side));
        if (box.added && !function.is_marker())
            text += fmt::format(", {} of it inferred", percent(box.added, box.weights[new_side]));
        return text + ')';
    }

    // As Palette.fill() in page/palette.js.
    std::string background(const Box& box, double x, double y, double width) const {
        const FrameLabel& function = graph_.functions[box.function];
        if (graph_.is_diff() && !function.is_marker()) {
            const double now = share(box.weights[new_side], new_side);
            const double before = share(box.weights[base_side], base_side);
            const double change =
                now == before ? 0 : std::abs(now - before) / std::max(now, before);
            return rectangle(x, y, width, same) +
                   rectangle(x, y, width, now > before ? more : less, std::pow(change, 0.75));
        }
        const bool is_code =
            !function.is_marker() && !function.is_wait() && function.kind != FrameKind::thread;
        const size_t sum = std::accumulate(function.name.begin(), function.name.end(), size_t{0});
        const double shade = is_code ? shades[sum % std::size(shades)] : 1;
        return rectangle(x, y, width, looks[size_t(function.kind)].colour,
                         shade * (function.inlined ? inlined_strength : 1));
    }

    std::string draw(const Box& box) const {
        const FrameLabel& function = graph_.functions[box.function];
        const auto pixels = [&](uint64_t weight) { return share(weight, new_side) * graph_width; };
        const double x = margin + pixels(box.start), width = pixels(box.weights[new_side]);
        const double y = bottom_ - row_height * (box.row + 1);

        std::string text = fmt::format("<g><title>{}</title>{}", xml_text(describe(box)),
                                       background(box, x, y, width));
        if (box.added && !function.is_marker())
            text += rectangle(x + width - pixels(box.added), y, pixels(box.added), hatch);
        const bool has_own_colour = !graph_.is_diff() || function.is_marker();
        const auto room = size_t(std::max(width - 2 * label_margin, 0.0) / letter_width);
        if (const std::string name = fitted(printable(function.name), room); !name.empty())
            text += label(x + label_margin, y, name,
                          has_own_colour ? looks[size_t(function.kind)].text_colour : ink);
        return text + "</g>\n";
    }

    // Lists only what the picture has.
    std::string legend() const {
        const auto has = [&](auto predicate) {
            return std::ranges::any_of(boxes_, [&](const Box& box) {
                return predicate(box, graph_.functions[box.function]);
            });
        };
        const std::string_view user = looks[size_t(FrameKind::user)].colour;
        KeyRow row(bottom_ + margin);
        if (graph_.is_diff()) {
            row.add({more}, "larger share than in the base");
            row.add({less}, "smaller share");
        }
        for (size_t kind = size_t(graph_.is_diff() ? FrameKind::missing : FrameKind::user);
             kind < std::size(looks); ++kind)
            if (has([&](auto&, const FrameLabel& function) {
                    return function.kind == FrameKind(kind);
                }))
                row.add({looks[kind].colour}, looks[kind].label);
        if (!graph_.is_diff() &&
            has([](auto&, const FrameLabel& function) { return function.inlined; }))
            row.add({user}, "inlined (faint)", inlined_strength);
        if (has([](const Box& box, const FrameLabel& function) {
                return box.added && !function.is_marker();
            }))
            row.add({graph_.is_diff() ? same : user, hatch}, "inferred from the code");
        return row.svg();
    }

    const Graph& graph_;
    std::vector<Box> boxes_;
    std::vector<KeyRow> heading_;
    double bottom_; // of the graph
};

} // namespace

std::string as_svg(const Graph& graph) {
    if (graph.hides_idle && node_weights(graph)[0][new_side] == 0)
        fail("all threads were idle, so there is nothing to draw; leave out --no-idle");
    return Picture(graph).svg();
}

} // namespace perfplug
