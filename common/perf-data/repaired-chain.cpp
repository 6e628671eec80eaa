// SPDX-License-Identifier: MIT
// perf prints nothing for a context word, so spare ones carry all that an address can't.
#include "common/perf-data/repaired-chain.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <utility>

namespace perfplug {
namespace {

constexpr uint64_t reasons_per_marker = truncated_marker_base - missing_marker_base;
constexpr unsigned verdict_count = PERFPLUG_MARKED + 1;

// By enum perfplug_context.
constexpr std::array<uint64_t, 4> context_words = {PERF_CONTEXT_USER, PERF_CONTEXT_KERNEL,
                                                   PERF_CONTEXT_GUEST, PERF_CONTEXT_HV};

// What 1, 2, ... repeats of the context word say of the entry that follows.
struct EntryKind {
    uint8_t origin, role;
    bool operator==(const EntryKind&) const = default;
};
constexpr std::array<EntryKind, 6> kinds = {{{PERFPLUG_INFERRED, PERFPLUG_RETURN_ADDRESS},
                                             {PERFPLUG_INFERRED, PERFPLUG_FUNCTION},
                                             {PERFPLUG_RECORDED, PERFPLUG_INTERRUPTED},
                                             {PERFPLUG_RECORDED, PERFPLUG_RETURN_ADDRESS},
                                             {PERFPLUG_INFERRED, PERFPLUG_INTERRUPTED},
                                             {PERFPLUG_RECORDED, PERFPLUG_FUNCTION}}};

// The digits 1, 2 and 3 of the judgement: the only context words that every perf accepts.
constexpr std::array<uint64_t, 3> digit_words = {PERF_CONTEXT_USER, PERF_CONTEXT_KERNEL,
                                                 PERF_CONTEXT_HV};

bool is_context_word(uint64_t word) {
    return word >= PERF_CONTEXT_MAX;
}

bool is_marker_address(uint64_t address) {
    return address - missing_marker_base < 2 * reasons_per_marker;
}

bool is_marker(const ChainEntry& entry) {
    return entry.origin == PERFPLUG_MISSING || entry.origin == PERFPLUG_TRUNCATED;
}

uint8_t context_of(uint64_t word) {
    const auto* found = std::ranges::find(context_words, word);
    return found == context_words.end() ? size_t{PERFPLUG_GUEST} : found - context_words.begin();
}

EntryKind plain_kind(bool begins_context) {
    const uint8_t role = begins_context ? PERFPLUG_INTERRUPTED : PERFPLUG_RETURN_ADDRESS;
    return {PERFPLUG_RECORDED, role};
}

unsigned judgement(unsigned verdict, unsigned reason) {
    return 1 + verdict + reason * verdict_count;
}

// What the entries say by themselves; only another judgement is stored.
unsigned implied_judgement(const std::vector<ChainEntry>& entries) {
    if (const auto marker = std::ranges::find_if(entries, is_marker); marker != entries.end())
        return judgement(PERFPLUG_MARKED, marker->reason);
    if (std::ranges::find(entries, PERFPLUG_INFERRED, &ChainEntry::origin) != entries.end())
        return judgement(PERFPLUG_MENDED, PERFPLUG_FRAMELESS);
    return judgement(PERFPLUG_WHOLE, PERFPLUG_NO_REASON);
}

void encode_entry(const ChainEntry& entry, uint64_t context_word, bool begins_context,
                  std::vector<uint64_t>& words) {
    if (is_marker(entry)) {
        const bool is_missing = entry.origin == PERFPLUG_MISSING;
        words.push_back((is_missing ? missing_marker_base : truncated_marker_base) + entry.reason);
        return;
    }
    const EntryKind kind{entry.origin, entry.role};
    if (kind != plain_kind(begins_context) || is_marker_address(entry.address))
        words.insert(words.end(), std::ranges::find(kinds, kind) - kinds.begin() + 1, context_word);
    // No code lies that high, and perf would take the address for a context.
    words.push_back(std::min<uint64_t>(entry.address, PERF_CONTEXT_MAX - 1));
}

ChainEntry decode_entry(uint64_t word, uint8_t context, size_t repeats, bool begins_context) {
    ChainEntry entry{.context = context};
    if (repeats == 0 && is_marker_address(word)) {
        entry.origin = word < truncated_marker_base ? PERFPLUG_MISSING : PERFPLUG_TRUNCATED;
        entry.reason = word % reasons_per_marker;
        return entry;
    }
    const EntryKind kind =
        repeats == 0 || repeats > kinds.size() ? plain_kind(begins_context) : kinds[repeats - 1];
    entry.address = word;
    entry.role = kind.role;
    entry.origin = kind.origin;
    if (kind.origin == PERFPLUG_INFERRED) entry.reason = PERFPLUG_FRAMELESS;
    return entry;
}

// An interpreter's frame has no address, so perf's chain does without it.
bool is_only_in_trailer(const ChainEntry& entry) {
    return entry.live_name && !entry.address;
}

void encode_trailer(const std::vector<ChainEntry>& entries, std::vector<uint64_t>& words) {
    const size_t start = words.size();
    for (size_t i = 0; i < entries.size(); ++i)
        if (const uint64_t name = entries[i].live_name)
            words.push_back(name << 32 | i << 1 | is_only_in_trailer(entries[i]));
    if (words.size() > start) words.push_back(live_trailer_mark + words.size() - start);
}

void decode_trailer(std::span<const uint64_t> words, std::vector<ChainEntry>& entries) {
    const std::vector<ChainEntry> in_chain = std::exchange(entries, {});
    auto next = in_chain.begin();
    for (const uint64_t word : words) {
        while (entries.size() < uint32_t(word) >> 1 && next != in_chain.end())
            entries.push_back(*next++);
        entries.push_back(word & 1 || next == in_chain.end() ? ChainEntry() : *next++);
        entries.back().live_name = word >> 32;
    }
    entries.insert(entries.end(), next, in_chain.end());
}

} // namespace

void encode_chain(const RepairedChain& chain, std::vector<uint64_t>& words) {
    words.clear();
    uint64_t current = 0;
    for (const ChainEntry& entry : chain.entries) {
        if (is_only_in_trailer(entry)) continue;
        const uint64_t context_word = context_words[entry.context % context_words.size()];
        const bool begins_context = context_word != current;
        // perf on powerpc drops an entry unless the second word is no user address.
        if (words.empty() && context_word == PERF_CONTEXT_USER) words.push_back(context_word);
        if (begins_context) words.push_back(current = context_word);
        encode_entry(entry, context_word, begins_context, words);
    }
    unsigned number = judgement(chain.verdict, chain.reason);
    if (number == implied_judgement(chain.entries)) number = 0;
    for (; number > 0; number = (number - 1) / digit_words.size())
        words.push_back(digit_words[(number - 1) % digit_words.size()]);
    encode_trailer(chain.entries, words);
}

void decode_chain(std::span<const uint64_t> words, RepairedChain& chain) {
    const auto trailer =
        words.last(words.empty() ? 0 : live_trailer_size(words.back(), words.size()));
    words = words.first(words.size() - trailer.size());
    unsigned number = 0;
    for (; !words.empty() && is_context_word(words.back()); words = words.first(words.size() - 1))
        number = number * digit_words.size() +
                 (std::ranges::find(digit_words, words.back()) - digit_words.begin() + 1);
    if (words.size() > 1 && words[0] == PERF_CONTEXT_USER && words[1] == PERF_CONTEXT_USER)
        words = words.subspan(1);

    chain.entries.clear();
    uint64_t current = 0;
    size_t repeats = 0;
    bool begins_context = true;
    for (const uint64_t word : words) {
        if (!is_context_word(word)) {
            const uint8_t context = current ? context_of(current) : uint8_t{PERFPLUG_USER};
            chain.entries.push_back(decode_entry(word, context, repeats, begins_context));
            repeats = 0;
            begins_context = false;
        } else if (word == current) {
            ++repeats;
        } else {
            current = word;
            repeats = 0;
            begins_context = true;
        }
    }
    if (!trailer.empty()) decode_trailer(trailer.first(trailer.size() - 1), chain.entries);
    if (number == 0) number = implied_judgement(chain.entries);
    chain.verdict = (number - 1) % verdict_count;
    chain.reason = (number - 1) / verdict_count;
}

} // namespace perfplug
