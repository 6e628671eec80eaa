// SPDX-License-Identifier: MIT
// How a repaired stack is stored as a sample's chain. docs/repaired-files.md is the specification.
#pragma once

#include <linux/perf_event.h>
#include <perfplug/plugin.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/perf-data/format.h"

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

// Words that perf doesn't read may follow a sample's last field, and give its frames live names.
// The last is this plus the number of the others.
constexpr uint64_t live_trailer_mark = 0x6c69766531a70000;

// In words, for a row of `count` that ends in `last`.
constexpr size_t live_trailer_size(uint64_t last, size_t count) {
    return last - live_trailer_mark < count ? last - live_trailer_mark + 1 : 0;
}

// Of a sample record in a repaired recording.
inline Bytes live_trailer_of(Bytes sample, std::endian order) {
    const size_t count = (sample.size() - record_header_size) / word_size;
    const uint64_t last = load<uint64_t>(sample.last(word_size).data(), order);
    return sample.last(live_trailer_size(last, count) * word_size);
}

// The members are those of perfplug_frame. A marker's address is 0. The reason of an inferred
// frame isn't stored, and reads back as PERFPLUG_FRAMELESS.
struct ChainEntry {
    uint64_t address = 0;
    uint8_t context = PERFPLUG_USER;
    uint8_t role = PERFPLUG_RETURN_ADDRESS;
    uint8_t origin = PERFPLUG_RECORDED;
    uint8_t reason = PERFPLUG_NO_REASON;
    uint32_t live_name = 0; // its number in the recording, unless that is 0

    bool operator==(const ChainEntry&) const = default;
};

struct RepairedChain {
    std::vector<ChainEntry> entries; // leaf first
    uint8_t verdict = PERFPLUG_WHOLE;
    uint8_t reason = PERFPLUG_NO_REASON;

    bool operator==(const RepairedChain&) const = default;
};

// Both replace what their last argument holds. The words are the chain's and then the trailer's, if
// there is one. Any words decode to something.
void encode_chain(const RepairedChain& chain, std::vector<uint64_t>& words);
void decode_chain(std::span<const uint64_t> words, RepairedChain& chain);

} // namespace perfplug
