// SPDX-License-Identifier: MIT
#include "common/plugin/entries.h"

namespace perfplug {

// Some recordings list mappings that hold no code, such as the stack; some hosts list none.
bool Entries::is_data(const perfplug_frame& frame, uint32_t space) const {
    if (frame.context != PERFPLUG_USER) return false;
    return host_.files_key(space) && !host_.mapping_at(space, frame.address);
}

Entry Entries::examine(const perfplug_frame& frame, uint32_t space) {
    Entry entry;
    entry.is_zero = frame.address == 0;
    entry.site.address = frame.address;
    if (!frame.module || is_data(frame, space)) return entry;

    uint64_t address = 0;
    const bool is_return_address = frame.role == PERFPLUG_RETURN_ADDRESS;
    if (Code* code = codes_.of(host_.binary(frame, address))) {
        entry = Entry::at(*code, address, is_return_address);
    } else {
        entry.ground = frame.module->kind == PERFPLUG_MODULE_JIT ? Entry::Ground::jit
                                                                 : Entry::Ground::no_binary;
        entry.may_be_return_address = true;
    }
    entry.is_in_vdso = std::string_view(frame.module->name).starts_with("[vdso");
    entry.may_be_return_address = entry.may_be_return_address || entry.is_in_vdso; // a signal's
    return entry;
}

Entries::Known Entries::learn(FrameId id, uint32_t space) {
    const perfplug_frame& frame = host_.frame(id);
    if (!by_place_[frame.place])
        by_place_[frame.place] = &entries_.emplace_back(examine(frame, space));
    return by_frame_[id] = {by_place_[frame.place], frame.context,
                            frame.role == PERFPLUG_INTERRUPTED, frame.address == 0};
}

} // namespace perfplug
