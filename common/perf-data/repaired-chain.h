// SPDX-License-Identifier: MIT
// How a repaired stack is stored as a sample's chain. docs/repaired-files.md is the specification.
#pragma once

#include <linux/perf_event.h>
#include <perfplug/plugin.h>

#include <cstdint>
#include <span>
#include <vector>

namespace perfplug {

// A marker is stored as one of these addresses plus its reason.
constexpr uint64_t missing_marker_base = 0xe00;
constexpr uint64_t truncated_marker_base = 0xf00;

// The chain of a sample that stands for time which no real one covers, in any recording.
constexpr uint64_t unsampled_chain[] = {PERF_CONTEXT_USER, PERF_CONTEXT_USER,
                                        missing_marker_base + PERFPLUG_UNSAMPLED};

inline bool stands_for_unsampled_time(std::span<const uint64_t> words) {
    return words.size() >= 2 && words.back() == std::span(unsampled_chain).back() &&
           words[words.size() - 2] >= PERF_CONTEXT_MAX;
}

// The members are those of perfplug_frame. A marker's address is 0. The reason of an inferred
// frame isn't stored, and reads back as PERFPLUG_FRAMELESS.
struct ChainEntry {
    uint64_t address = 0;
    uint8_t context = PERFPLUG_USER;
    uint8_t role = PERFPLUG_RETURN_ADDRESS;
    uint8_t origin = PERFPLUG_RECORDED;
    uint8_t reason = PERFPLUG_NO_REASON;

    bool operator==(const ChainEntry&) const = default;
};

struct RepairedChain {
    std::vector<ChainEntry> entries; // leaf first
    uint8_t verdict = PERFPLUG_WHOLE;
    uint8_t reason = PERFPLUG_NO_REASON;

    bool operator==(const RepairedChain&) const = default;
};

// Both replace what their last argument holds. Any words decode to something.
void encode_chain(const RepairedChain& chain, std::vector<uint64_t>& words);
void decode_chain(std::span<const uint64_t> words, RepairedChain& chain);

} // namespace perfplug
