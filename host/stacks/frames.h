// SPDX-License-Identifier: MIT
// Places and frames, interned to the small ids that plugins see.
#pragma once

#include <absl/container/node_hash_map.h>

#include "host/process/modules.h"

namespace perfplug {

using FrameId = perfplug_frame_id;

class Frames {
public:
    explicit Frames(Memory& memory) : arena_(memory) { forget_frames(); }

    // Those that any frame lies in.
    HashSet<const perfplug_module*> modules() const;
    // The ids of frames and places start again.
    void forget_frames();

    FrameId recorded(uint64_t address, Location location, int context, int role);
    // The frame that this gave for the place before, though another process may have it elsewhere.
    struct Alike {
        FrameId frame;
        bool is_own;
    };
    Alike alike(uint64_t address, Location location, int context, int role);
    // For either of those two, with the address of an interrupted frame.
    void prefetch(Location leaf) const;
    FrameId derived(FrameId like, int origin, int reason);
    FrameId marker(int context, int origin, int reason);

    const perfplug_frame& operator[](FrameId id) const { return *frames_[id]; }
    size_t size() const { return frames_.size(); }

private:
    struct Place {
        uint32_t id = 0;
        FrameId first_groups_frame = PERFPLUG_NO_FRAME, stand_in = PERFPLUG_NO_FRAME;
        uint32_t stand_ins_group = 0;
    };
    using Places = HashMap<uint64_t, Place>; // by offset
    // Frames that differ only in their offsets. Of a thousand processes few run at a time, and with
    // a table for each group, theirs stay in the processor's cache. Most places have only one
    // frame, so the first group to use them keeps its frames in their table.
    struct Group {
        Places* places = nullptr;
        uint32_t number = 0;
        bool is_first = false;
        HashMap<uint64_t, FrameId> frames; // by offset
    };

    Group& group_of(const perfplug_frame& frame);
    Place& place_in(Places& places, uint64_t offset);
    FrameId add(perfplug_frame frame, uint32_t place);
    FrameId intern(const perfplug_frame& frame, Group& group, Place& place);
    FrameId intern(const perfplug_frame& frame);

    Arena arena_;
    std::vector<const perfplug_frame*> frames_;
    uint32_t place_count_ = 0;
    std::array<FrameId, 5> unmapped_; // stand-ins: for zero, and by the two lowest bits
    absl::node_hash_map<std::tuple<const perfplug_module*, uint8_t, uint8_t>, Places> places_;
    HashMap<std::tuple<const perfplug_module*, uint64_t, uint32_t>, Group> groups_;
};

} // namespace perfplug
