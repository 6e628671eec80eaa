// SPDX-License-Identifier: MIT
#include "host/stacks/frames.h"

#include "common/plugin/host.h"

namespace perfplug {

void Frames::forget_frames() {
    frames_.clear();
    places_.clear();
    groups_.clear();
    place_count_ = 0;
    arena_.clear();
}

Frames::Group& Frames::group_of(const perfplug_frame& frame) {
    const uint32_t kind = frame.role << 24 | frame.context << 16 | frame.origin << 8 | frame.reason;
    Group& group = groups_[{frame.module, frame.address - frame.offset, kind}];
    if (!group.places) {
        // Markers share a place if they share a name.
        const uint8_t marker = !is_marker(frame)                    ? 0
                               : frame.reason == PERFPLUG_UNSAMPLED ? frame.reason
                                                                    : frame.origin;
        const auto [entry, is_new] = places_.try_emplace({frame.module, frame.role, marker});
        group.places = &entry->second;
        group.is_first = is_new;
    }
    return group;
}

Frames::Place& Frames::place_in(Places& places, uint64_t offset) {
    const auto [entry, is_new] = places.try_emplace(offset);
    if (is_new) entry->second.id = place_count_++;
    return entry->second;
}

FrameId Frames::add(perfplug_frame frame, uint32_t place) {
    frame.size = sizeof frame;
    frame.id = frames_.size();
    frame.place = place;
    frames_.push_back(&arena_.make(frame));
    return frame.id;
}

FrameId Frames::intern(const perfplug_frame& frame) {
    Group& group = group_of(frame);
    if (group.is_first) {
        Place& place = place_in(*group.places, frame.offset);
        FrameId& id = place.first_groups_frame;
        return id != PERFPLUG_NO_FRAME ? id : id = add(frame, place.id);
    }
    FrameId& id = group.frames.try_emplace(frame.offset, PERFPLUG_NO_FRAME).first->second;
    return id != PERFPLUG_NO_FRAME ? id : id = add(frame, place_in(*group.places, frame.offset).id);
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

FrameId Frames::alike(uint64_t address, Location location, int context, int role) {
    if (!location.module || location.is_data) return recorded(address, location, context, role);
    const auto places = places_.find({location.module, role, 0});
    if (places != places_.end())
        if (const auto place = places->second.find(location.offset);
            place != places->second.end() && place->second.stand_in != PERFPLUG_NO_FRAME)
            return place->second.stand_in;
    const FrameId own = recorded(address, location, context, role);
    return places_[{location.module, role, 0}][location.offset].stand_in = own;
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
