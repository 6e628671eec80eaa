// SPDX-License-Identifier: MIT
// Frames that no plugin tells apart are of one class. Chains of the same classes are then repaired
// and kept once, whatever their processes and exact addresses.
#pragma once

#include "common/base/id-table.h"
#include "common/base/prefetch.h"
#include "host/loader/plugin.h"
#include "host/stacks/frames.h"

namespace perfplug {

// A hash of each plugin's answer. It is never 0.
using FrameClass = uint64_t;

class FrameClasses {
public:
    FrameClasses(const Frames& frames, const std::vector<Plugin*>& plugins)
        : frames_(frames), plugins_(plugins) {}

    // For a filter, which may look at more of a frame than any plugin.
    void keep_places_apart() { keeps_places_apart_ = true; }

    // The frame is of the current address space.
    FrameClass of(FrameId frame, uint32_t space) {
        const FrameClass known = by_frame_[frame];
        return known ? known : by_frame_[frame] = ask_plugins(frames_[frame], space);
    }
    // 0 if the plugins have yet to be asked.
    FrameClass peek(FrameId frame) const { return by_frame_.peek(frame); }
    void prefetch(FrameId frame) const { prefetch_line(&by_frame_.peek(frame)); }
    void forget_all() { by_frame_ = IdTable<FrameClass>(); }

private:
    FrameClass ask_plugins(const perfplug_frame& frame, uint32_t space) const;

    const Frames& frames_;
    const std::vector<Plugin*>& plugins_;
    IdTable<FrameClass> by_frame_;
    bool keeps_places_apart_ = false;
};

} // namespace perfplug
