// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "common/perf-data/format.h"

namespace perfplug {

// A stored attr of any age and byte order. Members that it lacks are 0.
perf_event_attr decode_attr(Bytes stored, std::endian order);

// Overwrites as much of `stored` as `attr` covers.
void encode_attr(const perf_event_attr& attr, std::span<uint8_t> stored, std::endian order);

// Its bit fields, from `disabled` in bit 0 up.
uint64_t flag_bits(const perf_event_attr& attr);

// For defer_callchain and defer_output, which older kernel headers don't declare.
bool defers_user_chains(const perf_event_attr& attr);
void clear_deferral_flags(perf_event_attr& attr);

// Compilers fill a word of bit fields from its low end on little-endian machines, and from its
// high end on big-endian ones. This moves a branch entry's flags from `order`'s places to ours.
uint64_t native_branch_flags(uint64_t flags, std::endian order);

// By config.
constexpr const char* hardware_event_names[] = {"cycles",
                                                "instructions",
                                                "cache-references",
                                                "cache-misses",
                                                "branches",
                                                "branch-misses",
                                                "bus-cycles",
                                                "stalled-cycles-frontend",
                                                "stalled-cycles-backend",
                                                "ref-cycles"};
constexpr const char* software_event_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};

// What perf calls an event that the recording doesn't name.
std::string name_from_attr(const perf_event_attr& attr);

} // namespace perfplug
