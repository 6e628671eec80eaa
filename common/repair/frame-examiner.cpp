// SPDX-License-Identifier: MIT
#include "common/repair/frame-examiner.h"

#include "common/plugin/linked-files.h"
#include "common/symbols/perf-maps.h"

namespace perfplug {

FrameExaminer::FrameExaminer(Host host) : host_(host) {
    unmapped_[0].is_zero = true;
    for (unsigned i = 0; i < widest_alignment; ++i)
        unmapped_[1 + i].site.address = widest_alignment + i;
}

// Some recordings list mappings that hold no code, such as the stack; some hosts list none.
bool FrameExaminer::is_data(const perfplug_frame& frame, uint32_t space) const {
    if (frame.context != PERFPLUG_USER) return false;
    return host_.files_key(space) && !host_.mapping_at(space, frame.address);
}

FrameFacts FrameExaminer::examine(const perfplug_frame& frame, uint32_t space) {
    FrameFacts entry;
    entry.is_zero = frame.address == 0;
    entry.site.address = frame.address;

    const std::string_view module = frame.module->name;
    if (module == return_probe_module) {
        entry.backing = FrameFacts::Backing::return_probe;
        entry.may_be_return_address = true;
        return entry;
    }
    if (has_live_name(frame) && pid_of_perf_map(module)) return jit_.examine(frame, space, {});
    if (has_live_name(frame)) { // its runtime has vouched for it
        entry.backing = FrameFacts::Backing::no_binary;
        entry.may_be_return_address = true;
        return entry;
    }
    uint64_t address = 0;
    const BinaryIndex* code = index_of(host_.binary(frame, address));
    if (is_generated_code(*frame.module)) return jit_.examine(frame, space, code, address);
    if (code) {
        entry = FrameFacts::at(*code, address, frame.role == PERFPLUG_RETURN_ADDRESS);
    } else {
        entry.backing = FrameFacts::Backing::no_binary;
        entry.may_be_return_address = true;
    }
    entry.is_in_vdso = module.starts_with("[vdso");
    entry.may_be_return_address = entry.may_be_return_address || entry.is_in_vdso; // a signal's
    return entry;
}

// One place may be code in one process and data in another, so only code is kept by its place.
FrameExaminer::Known FrameExaminer::learn(FrameId id, uint32_t space) {
    const perfplug_frame& frame = host_.frame(id);
    const FrameFacts* entry = &in_data_;
    if (!frame.module) {
        entry = &unmapped_[frame.address ? 1 + frame.address % widest_alignment : 0];
    } else if (!is_data(frame, space)) {
        if (!by_place_[frame.place])
            by_place_[frame.place] = &entries_.emplace_back(examine(frame, space));
        entry = by_place_[frame.place];
    }
    return by_frame_[id] = {entry, frame.context,
                            frame.role == PERFPLUG_INTERRUPTED || is_marker(frame),
                            frame.address == 0, is_marker(frame)};
}

} // namespace perfplug
