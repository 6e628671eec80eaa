// SPDX-License-Identifier: MIT
#include "host/stacks/frames.h"

#include "common/base/prefetch.h"
#include "common/plugin/host.h"

namespace perfplug {
namespace {

perfplug_frame recorded_frame(uint64_t address, Location location, int context, int role) {
    perfplug_frame frame{};
    frame.role = role;
    frame.context = context;
    frame.address = address;
    frame.offset = location.module ? location.offset : address;
    frame.module = location.module;
    return frame;
}

} // namespace

HashSet<const perfplug_module*> Frames::modules() const {
    HashSet<const perfplug_module*> modules;
    for (const auto& [kind, places] : places_) modules.insert(std::get<0>(kind));
    return modules;
}

void Frames::forget_frames() {
    frames_.clear();
    places_.clear();
    groups_.clear();
    place_count_ = 0;
    unmapped_.fill(PERFPLUG_NO_FRAME);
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
        group.number = groups_.size();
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

FrameId Frames::intern(const perfplug_frame& frame, Group& group, Place& place) {
    FrameId& id = group.is_first
                      ? place.first_groups_frame
                      : group.frames.try_emplace(frame.offset, PERFPLUG_NO_FRAME).first->second;
    return id != PERFPLUG_NO_FRAME ? id : id = add(frame, place.id);
}

FrameId Frames::intern(const perfplug_frame& frame) {
    Group& group = group_of(frame);
    return intern(frame, group, place_in(*group.places, frame.offset));
}

FrameId Frames::recorded(uint64_t address, Location location, int context, int role) {
    return intern(recorded_frame(address, location, context, role));
}

Frames::Alike Frames::alike(uint64_t address, Location location, int context, int role) {
    const perfplug_frame frame = recorded_frame(address, location, context, role);
    if (!location.module && role == PERFPLUG_RETURN_ADDRESS) {
        FrameId& stand_in = unmapped_[address ? 1 + address % (unmapped_.size() - 1) : 0];
        if (stand_in == PERFPLUG_NO_FRAME) stand_in = intern(frame);
        return {stand_in, (*this)[stand_in].address == address};
    }
    if (!location.module || location.is_data) return {intern(frame), true};
    Group& group = group_of(frame);
    Place& place = place_in(*group.places, frame.offset);
    if (place.stand_in == PERFPLUG_NO_FRAME) {
        place.stand_in = intern(frame, group, place);
        place.stand_ins_group = group.number;
    }
    return {place.stand_in, place.stand_ins_group == group.number};
}

void Frames::prefetch(Location leaf) const {
    const auto places = places_.find({leaf.module, PERFPLUG_INTERRUPTED, 0});
    if (places != places_.end()) prefetch_entry(places->second, leaf.offset);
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
