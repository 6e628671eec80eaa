// SPDX-License-Identifier: MIT
// What each thread and frame is called in a folded line.
#pragma once

#include "common/base/id-table.h"
#include "common/plugin/host.h"
#include "plugins/folded/line-tree.h"

namespace perfplug {

enum class Label { comm, pid, tid };

struct Style {
    Label label = Label::comm;
    bool mark_kernel = false, mark_jit = false, mark_inlined = false;
    bool names_binaries = false, as_recorded = false;
};

class Namer {
public:
    Namer(Host host, Style style, LineTree& tree) : host_(host), style_(style), tree_(tree) {}

    // These two call the host, and so belong to its thread.
    LineTree::Name name_of(const perfplug_thread& thread);
    void look_up(FrameId frame);

    // These may run on another, in turn with look_up().
    // True only the first time, when the frame must be looked up.
    bool is_new(FrameId frame) { return !std::exchange(by_frame_[frame].was_seen, true); }
    // Outermost first.
    void append_names(FrameId frame, std::vector<LineTree::Name>& line) {
        const Names names = by_frame_[frame];
        line.push_back(names.outermost);
        for (uint32_t i = names.inlined_end; i > names.inlined_start; --i)
            line.push_back(inlined_[i - 1]);
    }

private:
    static constexpr uint32_t none = UINT32_MAX;

    // Of the functions at a frame.
    struct Names {
        LineTree::Name outermost = none;
        uint32_t inlined_start = 0, inlined_end = 0; // in `inlined_`, innermost first
        bool was_seen = false;
    };

    std::string thread_text(const perfplug_thread& thread) const;
    std::string_view mark_of(const perfplug_frame& frame) const;
    LineTree::Name name_of(const perfplug_frame& frame, const perfplug_symbol& symbol,
                           std::string_view mark);

    Host host_;
    Style style_;
    LineTree& tree_;
    IdTable<LineTree::Name> by_thread_{none};
    IdTable<Names> by_frame_;
    std::vector<LineTree::Name> inlined_;
    HashMap<std::pair<const void*, std::string_view>, LineTree::Name> by_text_;
};

} // namespace perfplug
