// SPDX-License-Identifier: MIT
#include "host/stacks/chain-builder.h"

#include "common/perf-data/format.h"
#include "common/perf-data/sample-parts.h"

namespace perfplug {
namespace {

// The context that a word of a chain starts, if any. A stale powerpc slot may hold any value, so
// a marker that can't be one here, as the kernel's after the user's, is taken for an address.
std::optional<unsigned> context_started_by(uint64_t word, bool follows_user_part) {
    if (word == PERF_CONTEXT_USER) return PERFPLUG_USER;
    if (follows_user_part) return std::nullopt;
    switch (word) {
    case PERF_CONTEXT_KERNEL: return PERFPLUG_KERNEL;
    case PERF_CONTEXT_HV: return PERFPLUG_HYPERVISOR;
    case PERF_CONTEXT_GUEST:
    case PERF_CONTEXT_GUEST_KERNEL:
    case PERF_CONTEXT_GUEST_USER: return PERFPLUG_GUEST;
    default: return std::nullopt;
    }
}

// perf numbers the events that it makes from a trace a thousand million above the trace's own.
bool is_made_from_trace(const Event& event) {
    constexpr uint64_t first_id = 1'000'000'000;
    constexpr uint32_t type_synth = uint32_t{INT32_MAX} + 1;
    return event.attr.type == type_synth ||
           (event.attr.type == PERF_TYPE_HARDWARE && event.ids.size() == 1 &&
            event.ids[0] >= first_id && !event.attr.freq);
}

} // namespace

ChainBuilder::ChainBuilder(Frames& frames, FrameFinder& finder, bool is_repaired)
    : frames_(frames), finder_(finder), is_repaired_(is_repaired) {}

void ChainBuilder::add(FrameId frame) {
    if (chain_.count < capacity) storage_[chain_.count++] = frame;
}

bool ChainBuilder::add_walked(const Sample& sample, uint32_t or_alike) {
    FrameId all_bits = 0;
    FrameId* const first = storage_.get();
    FrameId* next = first;
    unsigned context = PERFPLUG_USER;
    uint32_t tag = finder_.tag_for(context, PERFPLUG_INTERRUPTED) | or_alike;
    uint32_t caller_tag = finder_.tag_for(context, PERFPLUG_RETURN_ADDRESS) | or_alike;
    for (const uint64_t word : sample.chain.first(std::min(sample.chain.size(), capacity))) {
        if (word >= PERF_CONTEXT_MAX) [[unlikely]] {
            if (word == context_user_deferred && context != PERFPLUG_USER) {
                *next++ = frames_.marker(PERFPLUG_USER, PERFPLUG_TRUNCATED, PERFPLUG_NOT_JOINED);
                break;
            }
            if (const auto started =
                    context_started_by(word, context == PERFPLUG_USER && next != first)) {
                context = *started;
                tag = finder_.tag_for(context, PERFPLUG_INTERRUPTED) | or_alike;
                caller_tag = finder_.tag_for(context, PERFPLUG_RETURN_ADDRESS) | or_alike;
                continue;
            }
        }
        const FrameId found = finder_.find(word, std::exchange(tag, caller_tag));
        all_bits |= found;
        *next++ = found & ~FrameFinder::is_foreign;
    }
    chain_.count = next - first;
    chain_.at_depth_limit = is_at_depth_limit(sample, chain_.count);
    return all_bits & FrameFinder::is_foreign;
}

void ChainBuilder::add_repaired(const Sample& sample) {
    chain_.method = PERFPLUG_BY_REPAIR;
    decode_chain(sample.chain, repaired_);
    for (const ChainEntry& entry : repaired_.entries) {
        if (entry.origin == PERFPLUG_MISSING || entry.origin == PERFPLUG_TRUNCATED) {
            add(frames_.marker(entry.context, entry.origin, entry.reason));
            continue;
        }
        const FrameId frame = entry.live_name
                                  ? finder_.find_live(entry.live_name, entry.address, entry.role)
                                  : finder_.find(entry.address, entry.context, entry.role);
        add(entry.origin == PERFPLUG_RECORDED ? frame
                                              : frames_.derived(frame, entry.origin, entry.reason));
    }
}

// With --call-graph lbr the user part is in the branch stack: the last callee, then each call.
void ChainBuilder::add_branch_calls(const Sample& sample) {
    chain_.method = PERFPLUG_BY_BRANCH_STACK;
    while (chain_.count && frames_[storage_[chain_.count - 1]].context == PERFPLUG_USER)
        --chain_.count;
    add(finder_.find(sample.branches[1], PERFPLUG_USER, PERFPLUG_INTERRUPTED));
    for (size_t i = 0; i < sample.branches.size(); i += branch_words)
        add(finder_.find(sample.branches[i], PERFPLUG_USER, PERFPLUG_INTERRUPTED));
}

void ChainBuilder::restore(const perfplug_chain& chain, std::span<const FrameId> frames) {
    chain_ = chain;
    chain_.frames = storage_.get();
    chain_.count = frames.size();
    std::ranges::copy(frames, chain_.frames);
}

bool ChainBuilder::build(const Sample& sample, const perfplug_event& event, uint32_t or_alike) {
    bool has_foreign_frames = false;
    chain_ = {.size = sizeof chain_,
              .space = finder_.user_space().id(),
              .frames = storage_.get(),
              .count = 0,
              .capacity = capacity,
              .link = PERFPLUG_NO_FRAME,
              .method = PERFPLUG_BY_FRAME_POINTER,
              .may_skid = sample.event->attr.type != PERF_TYPE_SOFTWARE &&
                          sample.event->attr.type != PERF_TYPE_TRACEPOINT,
              .at_depth_limit = false,
              .event = &event,
              .joined_at = 0,
              .id = 0,
              .wants_culprit = true,
              .was_edited = false};
    if (is_repaired_ || stands_for_unsampled_time(sample.chain)) {
        add_repaired(sample);
    } else {
        has_foreign_frames = add_walked(sample, or_alike);
        if (is_made_from_trace(*sample.event)) chain_.method = PERFPLUG_BY_TRACE;
        if (has_branch_calls(sample) && !sample.chain.empty()) add_branch_calls(sample);
    }
    if (chain_.count > 0) return has_foreign_frames;
    chain_.method = PERFPLUG_NOT_WALKED;
    add(finder_.find(sample.ip, context_of(sample.misc), PERFPLUG_INTERRUPTED));
    return false;
}

bool ChainBuilder::is_valid() const {
    if (chain_.frames != storage_.get() || chain_.count > capacity) return false;
    FrameId highest = 0;
    for (const FrameId frame : frames()) highest = std::max(highest, frame);
    return highest < frames_.size();
}

} // namespace perfplug
