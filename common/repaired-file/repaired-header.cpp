// SPDX-License-Identifier: MIT
#include "common/repaired-file/repaired-header.h"

#include <elf.h>

#include "common/perf-data/attr.h"
#include "common/perf-data/features.h"

namespace perfplug {
namespace {

constexpr uint64_t user_state = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

} // namespace

Headers::Headers(Host host, const perfplug_recording& recording)
    : host_(host), recording_(&recording) {
    recorded_.order = repaired_.order = byte_order(recording.big_endian);
    recorded_.is_pipe = repaired_.is_pipe = recording.is_pipe;
    update();
}

// perf walks again where it finds a stack dump, and may add a frame from the link register. It
// takes a recording that doesn't name its machine for one of its own.
bool Headers::misleads_perf(uint64_t sample_type) const {
    const Arch* arch = arch_for(recording_->machine);
    return (sample_type & PERF_SAMPLE_STACK_USER) || !recording_->machine ||
           (arch && arch->abi.registers.perf_adds_link);
}

void Headers::repair_attr(std::span<uint8_t> stored) const {
    perf_event_attr attr = decode_attr(stored, recorded_.order);
    attr.wakeup_events = repaired_mark;
    if ((attr.sample_type & user_state) == user_state) attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
        attr.exclude_callchain_user = 0;
        if (misleads_perf(attr.sample_type)) {
            attr.sample_type &= ~user_state;
            attr.sample_regs_user = attr.sample_stack_user = 0;
        }
    }
    clear_deferral_flags(attr);
    encode_attr(attr, stored, recorded_.order);
}

void Headers::add_event(const perfplug_event& event) {
    Event& recorded = recorded_.events.emplace_back();
    const Bytes stored = bytes_of(event.attr, event.attr_size);
    recorded.index = event.id;
    recorded.name = event.name;
    recorded.stored_attr.assign(stored.begin(), stored.end());
    recorded.attr = decode_attr(stored, recorded_.order);
    recorded.ids.assign(event.sample_ids, event.sample_ids + event.sample_id_count);

    Event& repaired = repaired_.events.emplace_back(recorded);
    repair_attr(repaired.stored_attr);
    repaired.attr = decode_attr(repaired.stored_attr, repaired_.order);
}

// EVENT_DESC has a second copy of each attr.
void Headers::repair_descriptions(std::vector<uint8_t>& section) const {
    for (const EventDescription& event : decode_event_descriptions(section, repaired_.order))
        repair_attr(
            std::span(section).subspan(event.attr.data() - section.data(), event.attr.size()));
}

void Headers::update() {
    for (const perfplug_event* event : events_of(*recording_).subspan(recorded_.events.size()))
        add_event(*event);
    for (uint32_t number = 1; number < feature_bit_count; ++number) {
        const Bytes section = host_.feature(number);
        if (!section.data() || repaired_.features.contains(number)) continue;
        std::vector<uint8_t>& copy = repaired_.features[number];
        copy.assign(section.begin(), section.end());
        if (number == FEATURE_EVENT_DESC) repair_descriptions(copy);
        if (number == FEATURE_GROUP_DESC) share_branch_counters(copy, recorded_);
    }
}

} // namespace perfplug
