// SPDX-License-Identifier: MIT
// --focus and --ignore, which choose whole stacks once they are repaired.
#pragma once

#include <memory>

#include "host/stacks/symbolizer.h"

namespace re2 {
class RE2;
}

namespace perfplug {

class StackFilter {
public:
    StackFilter(const Options& options, const Frames& frames, Symbolizer& symbolizer);
    ~StackFilter();

    bool any() const { return !focus_.empty() || !ignore_.empty(); }
    bool accept(const perfplug_stack& stack) { return !any() || decide(stack); }

private:
    using Patterns = std::vector<std::unique_ptr<const re2::RE2>>;
    // Which of the two options something matches.
    enum Match : uint8_t { focused = 1, ignored = 2, not_yet_known = 4 };

    static Patterns compile(const Options& options, const char* option);
    bool decide(const perfplug_stack& stack);
    uint8_t match_frame(FrameId id);
    uint8_t match_text(const char* text);

    const Frames& frames_;
    Symbolizer& symbolizer_;
    Patterns focus_, ignore_;
    IdTable<uint8_t> by_stack_{not_yet_known}, by_frame_{not_yet_known};
    HashMap<const void*, uint8_t> by_text_; // many frames share a name, which may take kilobytes
};

} // namespace perfplug
