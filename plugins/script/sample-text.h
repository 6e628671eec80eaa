// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/script/draft.h"

namespace perfplug {

struct TextStyle {
    bool shows_chains = true, shows_nanoseconds = false;
    std::optional<uint32_t> max_stack;
};

// Prints the samples of one event.
class SampleText {
public:
    SampleText(Host host, const perfplug_recording& recording, const perfplug_event& event,
               Fields fields, TextStyle style);

    void add(Draft& out, const perfplug_sample& sample);

private:
    bool has(Fields fields) const { return fields_ & fields; }
    bool shows_chain(const perfplug_sample& sample) const;
    FrameId frame_at(const perfplug_sample& sample, uint64_t address) const;

    std::string thread_text(const perfplug_thread& thread, bool is_above_chain) const;
    void add_heading(TextBuffer& out, const perfplug_sample& sample);
    void add_trace(TextBuffer& out, const perfplug_sample& sample) const;
    void add_memory_access(TextBuffer& out, const perfplug_sample& sample);
    size_t frame_limit(const perfplug_stack& stack) const;
    void add_chain(Draft& out, const perfplug_stack& stack, std::span<const FrameId> frames);
    void add_ip(TextBuffer& out, const perfplug_sample& sample);
    void add_branches(TextBuffer& out, const perfplug_sample& sample);

    Host host_;
    const perfplug_event& event_;
    uint32_t machine_;
    Fields fields_;
    TextStyle style_;
    std::string event_text_;
    std::optional<uint64_t> period_; // the latest, which a clock's samples all have
    TextBuffer period_and_event_;
    IdTable<std::string> thread_texts_;
    FrameTexts chain_, unwound_, only_ip_, data_, branch_;
    size_t data_source_width_ = 0; // perf widens the column as it goes
};

} // namespace perfplug
