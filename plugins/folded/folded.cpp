// SPDX-License-Identifier: MIT
// `perfplug folded`: one line for each distinct stack, as flamegraph.pl and its kin read them.
#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "common/base/text.h"
#include "common/plugin/entry.h"
#include "common/plugin/first-event.h"
#include "common/plugin/threads.h"
#include "plugins/folded/line-tree.h"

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

// Spells stacks out as lines. Each thread and frame is named once.
class Folder {
public:
    Folder(Host host, Style style, LineTree& tree) : host_(host), style_(style), tree_(tree) {}

    void add(const perfplug_tally& tally, LineTree::Lines& lines) {
        const perfplug_stack& stack = *tally.stack;
        const auto frames = style_.as_recorded ? recorded_frames_of(stack) : frames_of(stack);
        lines.names.push_back(name_of(*tally.thread));
        for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
            const Names& names = names_of(*frame);
            lines.names.push_back(names.outermost);
            for (uint32_t i = names.inlined_end; i > names.inlined_start; --i)
                lines.names.push_back(inlined_[i - 1]);
        }
        lines.ends.push_back(lines.names.size());
    }

private:
    static constexpr uint32_t none = UINT32_MAX;

    // Of the functions at a frame.
    struct Names {
        LineTree::Name outermost = none;
        uint32_t inlined_start = 0, inlined_end = 0; // in `inlined_`, innermost first
    };

    LineTree::Name name_of(const perfplug_thread& thread) {
        LineTree::Name& name = by_thread_[thread.id];
        if (name == none) name = tree_.name(thread_text(thread));
        return name;
    }

    const Names& names_of(FrameId frame) {
        Names& names = by_frame_[frame];
        if (names.outermost == none) [[unlikely]]
            names = look_up(host_.frame(frame));
        return names;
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

    [[gnu::noinline]] Names look_up(const perfplug_frame& frame) {
        const std::string_view mark = mark_of(frame);
        Names names{.inlined_start = uint32_t(inlined_.size())};
        const perfplug_symbol* symbol = &host_.symbol(frame.id, PERFPLUG_INLINES);
        for (; symbol->inlined_into; symbol = symbol->inlined_into)
            inlined_.push_back(name_of(*symbol, style_.mark_inlined ? "_[i]" : mark));
        names.inlined_end = inlined_.size();
        names.outermost = name_of(*symbol, mark);
        return names;
    }

    // Many frames lie in one function, whose name may take kilobytes.
    LineTree::Name name_of(const perfplug_symbol& symbol, std::string_view mark) {
        const auto [entry, is_new] = by_text_.try_emplace(std::pair(symbol.name, mark));
        if (is_new)
            entry->second =
                tree_.name(field_text(symbol.name ? symbol.name : "[unknown]").append(mark));
        return entry->second;
    }

    Host host_;
    Style style_;
    LineTree& tree_;
    IdTable<LineTree::Name> by_thread_{none};
    IdTable<Names> by_frame_;
    std::vector<LineTree::Name> inlined_;
    HashMap<std::pair<const void*, std::string_view>, LineTree::Name> by_text_;
};

class Folded {
public:
    explicit Folded(Host host) : host_(host), style_(style_from(host)) {}

    void command(Operands) {
        is_command_ = true; // so no plugin drops a sample after it
        host_.read();
    }

    void begin(const perfplug_recording& recording) {
        recording_ = &recording;
        // A live process may still be writing the names of its JIT code.
        folds_early_ = is_command_ && uses_threads_ && !recording.is_pipe;
    }

    // The tree grows on another thread while the recording is read. Naming waits a little at first,
    // for the kernel's symbols to load.
    void sample(const perfplug_sample& sample) {
        constexpr size_t first_batch_size = 32 << 10;
        if (!folds_early_ || sample.tally->samples > 0) return;
        tallies_.push_back(sample.tally);
        if (tallies_.size() >= first_batch_size) fold_new_tallies();
    }

    void finish(const perfplug_profile& profile) {
        if (!folds_early_) tallies_.assign(profile.tallies, profile.tallies + profile.tally_count);
        fold_new_tallies();
        hand_over();
        growing_.get();
        const bool has_choice = recording_->event_count > 1;
        const perfplug_event* event = has_choice ? first_event(host_, profile) : nullptr;
        for (size_t line = 0; line < tallies_.size(); ++line)
            if (!has_choice || tallies_[line]->event == event)
                tree_.add_weight(line, tallies_[line]->weight);
        print();
    }

private:
    void fold_new_tallies() {
        constexpr size_t batch_size = 8 << 10, ahead = 8;
        for (; folded_ < tallies_.size(); ++folded_) {
            if (folded_ + 2 * ahead < tallies_.size()) {
                __builtin_prefetch(tallies_[folded_ + 2 * ahead]);
                __builtin_prefetch(tallies_[folded_ + ahead]->stack->frames);
            }
            folder_.add(*tallies_[folded_], filling_);
            if (filling_.ends.size() == batch_size) hand_over();
        }
    }

    void hand_over() {
        if (growing_.valid()) growing_.get();
        std::swap(filling_, handed_over_);
        filling_.names.clear();
        filling_.ends.clear();
        const auto policy =
            uses_threads_ ? std::launch::async | std::launch::deferred : std::launch::deferred;
        growing_ = std::async(policy, [this] { tree_.add(handed_over_); });
    }

    void print() {
        constexpr size_t batch_size = 256 << 10;
        std::string batch;
        tree_.for_each_line([&](std::string_view text, uint64_t weight) {
            const fmt::format_int digits(weight);
            batch.append(text).append(1, ' ').append(digits.data(), digits.size()).append(1, '\n');
            if (batch.size() < batch_size) return;
            host_.write(batch);
            batch.clear();
        });
        host_.write(batch);
    }

    Host host_;
    Style style_;
    const perfplug_recording* recording_ = nullptr;
    bool uses_threads_ = thread_count(host_) > 1, is_command_ = false, folds_early_ = false;
    LineTree tree_;
    Folder folder_{host_, style_, tree_};
    std::vector<const perfplug_tally*> tallies_; // by line
    size_t folded_ = 0;
    LineTree::Lines filling_, handed_over_;
    std::future<void> growing_; // last, so that it ends before what it uses
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::entry_for<perfplug::Folded>({
    .name = "folded",
    .summary = "print each distinct stack on one line, with its weight",
    .options = perfplug::options,
});
