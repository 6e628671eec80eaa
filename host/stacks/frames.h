// SPDX-License-Identifier: MIT
// Places and frames, interned to the small ids that plugins see.
#pragma once

#include "host/process/modules.h"

namespace perfplug {

using FrameId = perfplug_frame_id;

class Frames {
public:
    explicit Frames(Memory& memory) : arena_(memory) {}

    // The ids of frames and places start again.
    void forget_frames();

    FrameId recorded(uint64_t address, Location location, int context, int role);
    FrameId derived(FrameId like, int origin, int reason);
    FrameId marker(int context, int origin, int reason);

    const perfplug_frame& operator[](FrameId id) const { return *frames_[id]; }
    size_t size() const { return frames_.size(); }

private:
    FrameId intern(perfplug_frame frame);

    using PlaceKey = std::tuple<const perfplug_module*, uint64_t, uint8_t, uint8_t>;
    // Frames that differ only in their offsets. Of a thousand processes few run at a time, and with
    // a table for each group, theirs stay in the processor's cache.
    using Group = std::tuple<const perfplug_module*, uint64_t, uint8_t, uint8_t, uint8_t, uint8_t>;

    Arena arena_;
    std::vector<const perfplug_frame*> frames_;
    HashMap<PlaceKey, uint32_t> places_;
    HashMap<Group, HashMap<uint64_t, FrameId>> frame_index_;
};

} // namespace perfplug
