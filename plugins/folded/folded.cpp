// SPDX-License-Identifier: MIT
// `perfplug folded`: one line for each distinct stack, as flamegraph.pl and its kin read them.
#include <xxhash.h>

#include <algorithm>

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "common/base/text.h"
#include "common/plugin/entry.h"
#include "common/plugin/first-event.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "label", "pid|tid", "start each stack with comm-PID or comm-PID/TID"),
    PERFPLUG_OPTION(0, "mark", "KINDS",
                    "add _[k], _[j] or _[i] to frames: any of kernel,jit,inlined, or all"),
    PERFPLUG_OPTION(0, "recorded", nullptr, "fold the stacks as recorded, not as repaired"),
    PERFPLUG_END_OF_OPTIONS,
};

enum class Label { comm, pid, tid };

struct Style {
    Label label = Label::comm;
    bool mark_kernel = false, mark_jit = false, mark_inlined = false;
    bool as_recorded = false;
};

Style style_from(const Host& host) {
    Style style{.as_recorded = host.flag("recorded")};
    for (const std::string_view label : host.options("label")) {
        if (label != "pid" && label != "tid")
            fail_usage("--label takes pid or tid, not '{}'", label);
        style.label = label == "pid" ? Label::pid : Label::tid;
    }
    for (const std::string_view kinds : host.options("mark")) {
        for (const std::string_view kind : split(kinds, ',')) {
            const bool all = kind == "all";
            if (!all && kind != "kernel" && kind != "jit" && kind != "inlined")
                fail_usage("--mark takes kernel, jit, inlined or all, not '{}'", kind);
            style.mark_kernel |= all || kind == "kernel";
            style.mark_jit |= all || kind == "jit";
            style.mark_inlined |= all || kind == "inlined";
        }
    }
    return style;
}

// A `;` would start a new frame. stackcollapse-perf.pl makes it a `:` too.
std::string field_text(std::string_view name) {
    std::string text = printable(name);
    std::ranges::replace(text, ';', ':');
    return text;
}

// Numbers the distinct texts that threads and frames have in a line.
class Pieces {
public:
    Pieces(Host host, Style style) : host_(host), style_(style) {}

    uint32_t of_thread(const perfplug_thread& thread) {
        uint32_t& id = by_thread_[thread.id];
        if (id == none) id = intern(thread_text(thread));
        return id;
    }
    uint32_t of_frame(FrameId frame) {
        uint32_t& id = by_frame_[frame];
        if (id == none) [[unlikely]]
            id = intern(frame_text(frame));
        return id;
    }
    const std::string& text(uint32_t id) const { return texts_[id]; }

private:
    static constexpr uint32_t none = UINT32_MAX;

    uint32_t intern(std::string text) {
        const auto [entry, is_new] = ids_.try_emplace(text, texts_.size());
        if (is_new) texts_.push_back(std::move(text));
        return entry->second;
    }

    std::string thread_text(const perfplug_thread& thread) const {
        std::string text = *thread.comm ? field_text(thread.comm) : "[unknown]";
        if (style_.label != Label::comm) text += fmt::format("-{}", thread.pid);
        if (style_.label == Label::tid) text += fmt::format("/{}", thread.tid);
        return text;
    }

    std::string_view mark_of(const perfplug_frame& frame) const {
        if (is_marker(frame)) return "";
        if (frame.context == PERFPLUG_KERNEL) return style_.mark_kernel ? "_[k]" : "";
        const bool is_jit = frame.module && frame.module->kind == PERFPLUG_MODULE_JIT;
        return is_jit && style_.mark_jit ? "_[j]" : "";
    }

    // ";outer;inlined", for each function at the frame.
    std::string frame_text(FrameId id) const {
        const std::string_view mark = mark_of(host_.frame(id));
        std::string text;
        for (auto* symbol = &host_.symbol(id, PERFPLUG_INLINES); symbol;
             symbol = symbol->inlined_into) {
            const bool is_marked_inlined = symbol->inlined_into && style_.mark_inlined;
            text.insert(0,
                        fmt::format(";{}{}", symbol->name ? field_text(symbol->name) : "[unknown]",
                                    is_marked_inlined ? "_[i]" : mark));
        }
        return text;
    }

    Host host_;
    Style style_;
    IdTable<uint32_t> by_thread_{none}, by_frame_{none};
    HashMap<std::string, uint32_t> ids_;
    std::vector<std::string> texts_;
};

using Line = std::vector<uint32_t>; // its pieces

struct LineHash {
    size_t operator()(const Line& line) const {
        return XXH3_64bits(line.data(), line.size() * sizeof line[0]);
    }
};

class Folded {
public:
    explicit Folded(Host host) : host_(host), style_(style_from(host)) {}

    void command(Operands) { host_.read(); }

    void finish(const perfplug_profile& profile) {
        Pieces pieces(host_, style_);
        std::vector<std::pair<std::string, uint64_t>> lines;
        for (const auto& [line, weight] : fold(profile, pieces)) {
            std::string& text = lines.emplace_back("", weight).first;
            for (const uint32_t piece : line) text += pieces.text(piece);
        }
        std::ranges::sort(lines);
        // Different pieces can spell one line, where a function is both inlined and called.
        uint64_t weight = 0;
        for (size_t i = 0; i < lines.size(); ++i) {
            weight += lines[i].second;
            if (i + 1 == lines.size() || lines[i + 1].first != lines[i].first)
                host_.print("{} {}\n", lines[i].first, std::exchange(weight, 0));
        }
    }

private:
    using Weights = absl::flat_hash_map<Line, uint64_t, LineHash>;

    Weights fold(const perfplug_profile& profile, Pieces& pieces) const {
        const perfplug_event* event = first_event(host_, profile);
        Weights weights;
        Line line;
        for (const perfplug_tally* tally : tallies_of(profile)) {
            if (tally->event != event) continue;
            const perfplug_stack& stack = *tally->stack;
            const auto frames = style_.as_recorded ? recorded_frames_of(stack) : frames_of(stack);
            line.resize(frames.size() + 1);
            line[0] = pieces.of_thread(*tally->thread);
            std::ranges::transform(frames, line.rbegin(),
                                   [&](FrameId frame) { return pieces.of_frame(frame); });
            weights[line] += tally->weight;
        }
        return weights;
    }

    Host host_;
    Style style_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::entry_for<perfplug::Folded>({
    .name = "folded",
    .summary = "print each distinct stack on one line, with its weight",
    .options = perfplug::options,
});
