// SPDX-License-Identifier: MIT
#include "common/repaired-file/sample-rewriter.h"

#include "common/perf-data/off-cpu-event.h"

namespace perfplug {
namespace {

// The stretches of a sample that are kept.
struct KeptParts {
    Bytes before_chain, after_chain, after_user_state;

    size_t size() const {
        return before_chain.size() + after_chain.size() + after_user_state.size();
    }
};

KeptParts find_kept_parts(Bytes record, const SampleLayout& layout, uint64_t kept_fields,
                          std::endian order) {
    const perf_event_attr& attr = layout.event->attr;
    const uint64_t dropped = attr.sample_type & ~kept_fields;
    if (attr.wakeup_events == repaired_mark)
        record = record.first(record.size() - live_trailer_of(record, order).size());
    KeptParts parts;
    Cursor cursor(record, order, layout.fixed_size);
    if (attr.sample_type & PERF_SAMPLE_READ) take_counts(cursor, attr.read_format);
    parts.before_chain = record.first(cursor.position()).subspan(record_header_size);

    if (attr.sample_type & PERF_SAMPLE_CALLCHAIN) take_chain(cursor);
    const size_t chain_end = cursor.position();
    if (attr.sample_type & PERF_SAMPLE_RAW) take_raw(cursor);
    if (attr.sample_type & PERF_SAMPLE_BRANCH_STACK) take_branches(cursor, attr.branch_sample_type);
    parts.after_chain = record.first(cursor.position()).subspan(chain_end);

    if (dropped & PERF_SAMPLE_REGS_USER) take_registers(cursor, attr.sample_regs_user);
    if (dropped & PERF_SAMPLE_STACK_USER) take_user_stack(cursor);
    parts.after_user_state = cursor.rest();
    return parts;
}

} // namespace

void SampleRewriter::encode_within(size_t most_words, RepairedChain& chain) {
    for (encode_chain(chain, words_); words_.size() > most_words; encode_chain(chain, words_)) {
        if (chain.entries.size() < 2) return words_.clear();
        // An entry takes a word or a few; shed an eighth of the excess, so as not to overshoot.
        const size_t shed = (words_.size() - most_words) / 8 + 1;
        chain.entries.resize(chain.entries.size() - std::min(shed, chain.entries.size() - 1));
        chain.entries.back() = {0, chain.entries.back().context, PERFPLUG_RETURN_ADDRESS,
                                PERFPLUG_TRUNCATED, PERFPLUG_DEPTH_LIMIT};
        if (chain.verdict != PERFPLUG_MARKED) chain.reason = PERFPLUG_DEPTH_LIMIT;
        chain.verdict = PERFPLUG_MARKED;
    }
}

// The chain's count always has room: it had before, or else the registers' first word is gone.
Bytes SampleRewriter::rewrite(Bytes record, const SampleLayout& layout, uint64_t kept_fields,
                              RepairedChain& chain) {
    const KeptParts parts = find_kept_parts(record, layout, kept_fields, order_);
    encode_within((max_record_size - record_header_size - parts.size()) / word_size - 1, chain);
    record_.begin_record(PERF_RECORD_SAMPLE, record_misc(record.data(), order_));
    const std::span<const uint64_t> words = words_;
    const size_t count =
        words.size() - (words.empty() ? 0 : live_trailer_size(words.back(), words.size()));
    record_.append(parts.before_chain).u64(count).words(words.first(count));
    record_.append(parts.after_chain).append(parts.after_user_state);
    return record_.words(words.subspan(count)).end_record();
}

Bytes SampleRewriter::rewrite_off_cpu(Bytes record, const SampleLayout& layout,
                                      RepairedChain& chain) {
    const uint64_t fields = layout.event->attr.sample_type;
    Cursor from_raw(find_kept_parts(record, layout, fields, order_).after_chain, order_);
    const Bytes raw = take_raw(from_raw);
    const OffCpuPayload payload(raw, order_);
    const Bytes before_raw(record.data() + record_header_size, raw.data() - sizeof(uint32_t));
    const Bytes after_chain(std::to_address(payload.chain.end()), std::to_address(record.end()));
    encode_within((max_record_size - record.size() + payload.chain.size()) / word_size, chain);
    // perf takes the second word for the sample's ip, so the chain can't begin USER USER here.
    std::span<const uint64_t> words = words_;
    if (words.size() > 2 && words[1] == PERF_CONTEXT_USER && words[2] < PERF_CONTEXT_MAX)
        words = words.subspan(1);
    record_.begin_record(PERF_RECORD_SAMPLE, record_misc(record.data(), order_)).append(before_raw);
    record_.put<uint32_t>(raw.size() - payload.chain.size() + words.size_bytes());
    record_.append(payload.thread).u64(payload.nanoseconds).u64(words.size()).words(words);
    return record_.append(after_chain).end_record();
}

} // namespace perfplug
