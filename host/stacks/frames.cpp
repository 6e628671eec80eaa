// SPDX-License-Identifier: MIT
#include "host/stacks/frames.h"

#include "common/plugin/host.h"

namespace perfplug {

void Frames::forget_frames() {
    frames_.clear();
    places_.clear();
    frame_index_.clear();
    arena_.clear();
}

FrameId Frames::intern(perfplug_frame frame) {
    const Group group(frame.module, frame.address - frame.offset, frame.role, frame.context,
                      frame.origin, frame.reason);
    const auto [entry, is_new] = frame_index_[group].try_emplace(frame.offset, frames_.size());
    if (is_new) {
        const uint8_t marker = is_marker(frame) ? frame.origin : 0;
        const PlaceKey place(frame.module, frame.offset, frame.role, marker);
        frame.place = places_.try_emplace(place, places_.size()).first->second;
        frame.size = sizeof frame;
        frame.id = entry->second;
        frames_.push_back(&arena_.make(frame));
    }
    return entry->second;
}

FrameId Frames::recorded(uint64_t address, Location location, int context, int role) {
    perfplug_frame frame{};
    frame.role = role;
    frame.context = context;
    frame.address = address;
    frame.offset = location.module ? location.offset : address;
    frame.module = location.module;
    return intern(frame);
}

FrameId Frames::derived(FrameId like, int origin, int reason) {
    perfplug_frame frame = (*this)[like];
    frame.origin = origin;
    frame.reason = reason;
    return is_marker(frame) ? marker(frame.context, origin, reason) : intern(frame);
}

FrameId Frames::marker(int context, int origin, int reason) {
    perfplug_frame frame{};
    frame.origin = origin;
    frame.context = context;
    frame.reason = reason;
    return intern(frame);
}

} // namespace perfplug
