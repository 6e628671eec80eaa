// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/prefetch.h"
#include "plugins/script/frame-text.h"
#include "plugins/script/text-buffer.h"

namespace perfplug {

// Text with gaps for the lines of frames. Those are nearly all of its bytes, and any thread may
// copy them in.
class Draft : public TextBuffer {
public:
    void add_frames(FrameTexts& texts, std::span<const FrameId> frames) {
        if (line_count_ + frames.size() > lines_.size())
            lines_.resize(2 * line_count_ + frames.size());
        std::ranges::transform(frames, lines_.data() + line_count_,
                               [&](FrameId id) { return texts.of(id); });
        gaps_.push_back({size(), line_count_ += frames.size()});
    }
    size_t likely_size() const {
        constexpr size_t usual_line_size = 80;
        return size() + line_count_ * usual_line_size;
    }

    void move_to(TextBuffer& out) {
        constexpr size_t ahead = 24;
        size_t at = 0, line = 0;
        for (const Gap& gap : gaps_) {
            out.add(text().substr(at, gap.at - at));
            for (at = gap.at; line < gap.end_line; ++line) {
                prefetch_line(lines_[std::min(line + ahead, line_count_ - 1)].data());
                out.add(lines_[line]);
            }
        }
        out.add(text().substr(at));
        clear();
        gaps_.clear();
        line_count_ = 0;
    }

private:
    struct Gap {
        size_t at, end_line;
    };
    std::vector<Gap> gaps_;
    std::vector<std::string_view> lines_;
    size_t line_count_ = 0;
};

} // namespace perfplug
