// SPDX-License-Identifier: MIT
// What each thread and frame is called in a folded line.
#pragma once

#include <absl/container/inlined_vector.h>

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

    // The same number for all frames that have the same names.
    uint32_t names_of(const perfplug_frame& frame);
    // From its root. It lasts until the next call.
    std::span<LineTree::Name> line_of(const perfplug_thread& thread,
                                      std::span<const FrameId> frames);

private:
    static constexpr uint32_t none = UINT32_MAX;
    using Names = absl::InlinedVector<LineTree::Name, 4>; // of the functions at a frame

    std::string thread_text(const perfplug_thread& thread) const;
    std::string_view mark_of(const perfplug_frame& frame) const;
    LineTree::Name name_of(const perfplug_frame& frame, const perfplug_symbol& symbol,
                           std::string_view mark);

    Host host_;
    Style style_;
    LineTree& tree_;
    IdTable<LineTree::Name> by_thread_{none};
    // A frame's one name, which is even, or else 1 more than twice its index in `lists_`.
    IdTable<uint32_t> by_frame_{none}, by_place_{none};
    std::vector<Names> lists_;
    std::vector<LineTree::Name> line_;
    HashMap<Names, uint32_t> list_index_;
    HashMap<std::pair<const void*, std::string_view>, LineTree::Name> by_text_;
};

} // namespace perfplug
