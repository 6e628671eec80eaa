// SPDX-License-Identifier: MIT
#include "common/runtimes/v8/code-cache.h"

namespace perfplug::js {
namespace {

constexpr uint64_t millisecond = 1'000'000;
// We read later than that after a sample, so what we saw then holds for the samples in between.
constexpr uint64_t shortest_delay = 20 * millisecond;
constexpr uint64_t longest_delay = 100 * millisecond;

size_t size_of(const Code& code) {
    return sizeof code + code.instructions.size() + code.returns_by_exit.size() * sizeof(uint64_t) +
           (code.map ? code.map->bytes_used() : 0);
}

} // namespace

CodeCache::Entry* CodeCache::entry_at(uint64_t address) {
    const auto next = entries_.upper_bound(address);
    Entry* entry = next == entries_.begin() ? nullptr : std::prev(next)->second.get();
    return entry && entry->code.contains(address) ? entry : nullptr;
}

bool CodeCache::is_unchanged(const Code& code) const {
    std::vector<uint64_t> words(code.witnesses.size());
    std::vector<ProcessMemory::Piece> pieces(words.size());
    for (size_t i = 0; i < words.size(); ++i)
        pieces[i] = ProcessMemory::piece_for(code.witnesses[i].address, words[i]);
    return heap_.memory.read_pieces(pieces) == pieces.size() &&
           std::ranges::equal(words, code.witnesses, {}, {}, &Witness::word);
}

// However far we lag, what was there shortly before a process exited serves its last samples.
bool CodeCache::may_have_run(const Entry& gone, const Sighting& sighting) const {
    if (sighting.closure && sighting.closure == gone.closure) return true;
    uint8_t byte = 0;
    const bool has_exited = !heap_.memory.read_some(gone.code.start, {&byte, 1});
    return has_exited ? last_read_ < gone.checked + 10 * longest_delay
                      : sighting.time < gone.checked + longest_delay;
}

// Most closures are short-lived, and one that has gone says nothing.
bool CodeCache::is_refuted(Code& code, const Sighting& sighting) {
    if (!code.shared || (code.bytecode && code.bytecode == sighting.bytecode)) return false;
    const std::optional<Object> shared = functions_.shared_by(sighting.closure);
    return shared && shared->self != code.shared && sighting.has_frame(code);
}

CodeCache::Entry& CodeCache::add(Code code, const Sighting& sighting) {
    const uint64_t start = code.start;
    const Entry* overlapping = entry_at(start);
    entries_.erase(entries_.lower_bound(overlapping ? overlapping->code.start : start),
                   entries_.lower_bound(start + code.size));
    added_ += size_of(code);
    last_read_ = sighting.time;
    return *(entries_[start] = std::make_unique<Entry>(
                 Entry{std::move(code), sighting.time, sighting.time, sighting.closure}));
}

// Forgets code that has not run for a while, and all of it if it is still too much.
void CodeCache::trim(uint64_t now) {
    constexpr uint64_t interval = 1000 * millisecond, idle = 20 * interval;
    constexpr size_t most_bytes = 32 << 20;
    if (now < trimmed_ + interval && added_ < most_bytes / 4) return;
    trimmed_ = now;
    added_ = 0;
    absl::erase_if(entries_, [&](const auto& entry) { return entry.second->checked + idle < now; });
    size_t used = functions_.bytes_used();
    for (const auto& [start, entry] : entries_) used += size_of(entry->code);
    if (used > most_bytes) entries_.clear();
    functions_.forget_unused_scripts();
}

template <class Read>
Code* CodeCache::find(const Sighting& sighting, Read read) {
    trim(sighting.time);
    Entry* known = entry_at(sighting.address);
    // Other code in the same place would hardly be run by the same closure.
    const bool is_same_call = known && sighting.closure && sighting.closure == known->closure;
    const uint64_t check_lasts = is_same_call ? 2 * longest_delay : shortest_delay;
    if (known && sighting.time >= known->checked + check_lasts && is_unchanged(known->code))
        last_read_ = known->checked = sighting.time;
    if (known && sighting.time < known->checked + check_lasts) {
        // Unless we had seen it before the sample, it may have come there since.
        const bool is_new = sighting.time < known->first_seen + longest_delay;
        verify(!is_new || sighting.closure == known->closure || !is_refuted(known->code, sighting),
               "a frame runs its function's code");
        known->closure = sighting.closure;
        return &known->code;
    }

    const bool may_be_known = known && may_have_run(*known, sighting);
    try {
        std::optional<Code> code = read();
        if (!code) return may_be_known ? &known->code : nullptr;
        verify(!is_refuted(*code, sighting), "a frame runs its function's code");
        return &add(std::move(*code), sighting).code;
    } catch (const Unverified&) {
        if (may_be_known) return &known->code;
        throw;
    }
}

Code& CodeCache::bytecode(const Sighting& sighting) {
    if (const Entry* older = entry_at(sighting.address);
        older &&
        (older->code.start != sighting.address || older->code.kind != Code::Kind::bytecode))
        entries_.erase(entries_.find(older->code.start));
    return *find(sighting,
                 [&] { return std::optional(reader_.read_bytecode(sighting.address, sighting)); });
}

Code* CodeCache::code_around(const Sighting& sighting) {
    // A miss reads up to 2 MiB, and another JIT's code is one in every sample.
    constexpr uint64_t rest = 500'000'000; // nanoseconds
    constexpr size_t most_misses = 1 << 14;
    return find(sighting, [&]() -> std::optional<Code> {
        const auto miss = missed_at_.find(sighting.address);
        if (miss != missed_at_.end() && sighting.time < miss->second + rest) return std::nullopt;
        std::optional<Code> code = reader_.read_around(sighting.address, sighting);
        if (missed_at_.size() == most_misses) missed_at_.clear();
        if (!code) missed_at_[sighting.address] = sighting.time;
        return code;
    });
}

} // namespace perfplug::js
