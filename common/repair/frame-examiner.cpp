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
    FrameFacts facts;
    facts.is_zero = frame.address == 0;
    facts.site.address = frame.address;

    const std::string_view module = frame.module->name;
    if (module == return_probe_module) {
        facts.backing = FrameFacts::Backing::return_probe;
        facts.may_be_return_address = true;
        return facts;
    }
    if (has_live_name(frame) && pid_of_perf_map(module)) return jit_.examine(frame, space, {});
    if (has_live_name(frame)) { // its runtime has vouched for it
        facts.backing = FrameFacts::Backing::no_binary;
        facts.may_be_return_address = true;
        return facts;
    }
    uint64_t address = 0;
    const BinaryIndex* code = index_of(host_.binary(frame, address));
    if (is_generated_code(*frame.module)) return jit_.examine(frame, space, code, address);
    if (code) {
        facts = FrameFacts::at(*code, address, frame.role == PERFPLUG_RETURN_ADDRESS);
    } else {
        facts.backing = FrameFacts::Backing::no_binary;
        facts.may_be_return_address = true;
    }
    facts.is_in_vdso = module.starts_with("[vdso");
    facts.may_be_return_address = facts.may_be_return_address || facts.is_in_vdso; // a signal's
    return facts;
}

// One place may be code in one process and data in another, so only code is kept by its place.
FrameExaminer::Known FrameExaminer::learn(FrameId id, uint32_t space) {
    const perfplug_frame& frame = host_.frame(id);
    const FrameFacts* facts = &in_data_;
    if (!frame.module) {
        facts = &unmapped_[frame.address ? 1 + frame.address % widest_alignment : 0];
    } else if (!is_data(frame, space)) {
        if (!by_place_[frame.place])
            by_place_[frame.place] = &facts_.emplace_back(examine(frame, space));
        facts = by_place_[frame.place];
    }
    return by_frame_[id] = {facts, frame.context,
                            frame.role == PERFPLUG_INTERRUPTED || is_marker(frame),
                            frame.address == 0, is_marker(frame)};
}

} // namespace perfplug
