// SPDX-License-Identifier: MIT
#include "plugins/folded/folder.h"

namespace perfplug {

void Folder::add(const perfplug_tally& tally) {
    // Large enough that the kernel's symbols have loaded by the time that names are needed.
    constexpr size_t batch_size = 16 << 10;
    const auto frames = as_recorded_ ? recorded_frames_of(*tally.stack) : frames_of(*tally.stack);
    filling_.frames.insert(filling_.frames.end(), frames.begin(), frames.end());
    filling_.stacks.push_back({namer_.name_of(*tally.thread), uint32_t(filling_.frames.size())});
    if (filling_.stacks.size() == batch_size) advance();
}

void Folder::add_lines(const Batch& batch) {
    lines_.names.clear();
    lines_.ends.clear();
    uint32_t start = 0;
    for (const Batch::Stack stack : batch.stacks) {
        lines_.names.push_back(stack.thread);
        for (uint32_t at = stack.end; at > start; --at)
            namer_.append_names(batch.frames[at - 1], lines_.names);
        lines_.ends.push_back(lines_.names.size());
        start = stack.end;
    }
    tree_.add(lines_);
}

void Folder::advance() {
    if (work_.valid()) work_.get();
    for (const FrameId frame : std::exchange(new_frames_, {})) namer_.look_up(frame);
    std::swap(named_, searched_);
    std::swap(searched_, filling_);
    filling_.stacks.clear();
    filling_.frames.clear();

    const auto policy =
        std::launch::deferred | (uses_threads_ ? std::launch::async : std::launch{});
    work_ = std::async(policy, [this] {
        add_lines(named_);
        for (const FrameId frame : searched_.frames)
            if (namer_.is_new(frame)) new_frames_.push_back(frame);
    });
}

void Folder::finish() {
    advance();
    advance();
    work_.get();
}

} // namespace perfplug
