// SPDX-License-Identifier: MIT
#pragma once

#include <deque>
#include <string>

#include "common/base/id-table.h"
#include "common/base/prefetch.h"
#include "plugins/script/fields.h"
#include "plugins/script/text-buffer.h"

namespace perfplug {

// The forms in which perf prints a frame.
enum class FrameForm : uint8_t {
    chain,         // whole lines, one for each function at the frame
    unwound,       // the same, but a return address is moved back into its call
    only_ip,       // " sym+off (dso)" and the source line, after a sample's one address
    data,          // " sym+off (dso)"
    branch,        // "(dso)"
    branch_symbol, // "sym+off(dso)"
};

// Frames in one form and with one set of fields. Each place is formatted once.
class FrameTexts {
public:
    FrameTexts(Host host, FrameForm form, Fields fields)
        : host_(host), form_(form), fields_(fields) {}

    std::string_view of(FrameId id) {
        std::string_view& text = by_frame_[id];
        if (!text.data()) [[unlikely]]
            text = of_place(host_.frame(id));
        return text;
    }
    void prefetch(FrameId id) const { prefetch_line(&by_frame_.peek(id)); }

private:
    std::string_view of_place(const perfplug_frame& frame);
    void add_frame(const perfplug_frame& frame);
    void add_chain_lines(const perfplug_frame& frame);
    void add_function(const perfplug_symbol& symbol, uint64_t step_back);
    void add_module(const perfplug_frame& frame, std::string_view before);
    void add_source(const perfplug_frame& frame, const perfplug_symbol& symbol, uint64_t step_back);

    Host host_;
    FrameForm form_;
    Fields fields_;
    TextBuffer made_; // of the latest place
    IdTable<std::string_view> by_frame_, by_place_;
    std::deque<std::string> blocks_; // of texts, which never move
};

} // namespace perfplug
