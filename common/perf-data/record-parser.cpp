// SPDX-License-Identifier: MIT
#include "common/perf-data/record-parser.h"

#include <tuple>

#include "common/perf-data/attr.h"
#include "common/perf-data/chain-hash.h"
#include "common/perf-data/off-cpu-event.h"
#include "common/perf-data/repaired-chain.h"
#include "common/perf-data/wall-time.h"

namespace perfplug {
namespace {

constexpr uint64_t rare_fields = PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK |
                                 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                 PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC;
// In a LOST_SAMPLES record's misc: a BPF filter dropped them, as the user asked.
constexpr uint16_t lost_on_purpose = 1 << 15;
// The marker and the cookie.
constexpr size_t deferral_size = 2 * word_size;

bool is_deferred(Bytes chain, std::endian order) {
    return chain.size() >= deferral_size &&
           load<uint64_t>(&chain[chain.size() - deferral_size], order) == context_user_deferred;
}

std::pair<int32_t, int32_t> thread_at(const uint8_t* field, std::endian order) {
    return {load<int32_t>(field, order), load<int32_t>(field + sizeof(int32_t), order)};
}

// Sets every member, for the slot is a used one.
[[gnu::always_inline]] inline void parse_fixed_fields(Bytes data, const SampleLayout& layout,
                                                      std::endian order, Sample& sample) {
    const uint8_t* start = data.data();
    const auto word = [&](size_t offset, uint64_t otherwise) {
        return offset ? load<uint64_t>(start + offset, order) : otherwise;
    };
    sample.event = layout.event;
    std::tie(sample.pid, sample.tid) =
        layout.tid ? thread_at(start + layout.tid, order) : std::pair(-1, -1);
    sample.cpu = layout.cpu ? load<uint32_t>(start + layout.cpu, order) : UINT32_MAX;
    sample.misc = record_misc(start, order);
    sample.registers_abi = PERF_SAMPLE_REGS_ABI_NONE;
    sample.state = state_of_id(word(layout.id, 0));
    sample.time = word(layout.time, 0);
    sample.period = word(layout.period, layout.event->attr.sample_period);
    sample.ip = word(layout.ip, 0);
    sample.addr = word(layout.addr, 0);
    sample.weight = sample.data_src = 0;
    sample.chain = {};
    sample.branches = {};
    sample.registers = {};
    sample.raw = {};
    sample.user_stack = {};
}

} // namespace

std::span<uint64_t> RecordParser::copy_words(Bytes bytes, Batch& batch) const {
    const std::span<uint64_t> words = batch.words.add(bytes.size() / word_size);
    for (size_t i = 0; i < words.size(); ++i)
        words[i] = load<uint64_t>(&bytes[i * word_size], order_);
    return words;
}

inline std::span<const uint64_t> RecordParser::words_of(Bytes bytes, Batch& batch) const {
    const bool is_aligned = reinterpret_cast<uintptr_t>(bytes.data()) % alignof(uint64_t) == 0;
    if (order_ != std::endian::native || !is_aligned) return copy_words(bytes, batch);
    return {reinterpret_cast<const uint64_t*>(bytes.data()), bytes.size() / word_size};
}

std::span<const uint64_t> RecordParser::join(Bytes chain, Bytes user_chain, Batch& batch) const {
    const size_t start = batch.words.size();
    // Where nothing came, the word that promised it stays, so that the chain doesn't look whole.
    copy_words(chain.first(chain.size() - (user_chain.empty() ? word_size : deferral_size)), batch);
    if (!user_chain.empty() && load<uint64_t>(user_chain.data(), order_) != PERF_CONTEXT_USER)
        batch.words.add(1).front() = PERF_CONTEXT_USER;
    copy_words(user_chain, batch);
    return batch.words.from(start);
}

void RecordParser::add_live_trailer(Bytes record, Sample& sample, Batch& batch) const {
    const Bytes trailer = live_trailer_of(record, order_);
    if (trailer.empty()) return;
    const size_t start = batch.words.size();
    std::ranges::copy(sample.chain, batch.words.add(sample.chain.size()).begin());
    copy_words(trailer, batch);
    sample.chain = batch.words.from(start);
}

std::span<const uint64_t> RecordParser::branches_of(Bytes bytes, Batch& batch) const {
    if (order_ == std::endian::native) return words_of(bytes, batch);
    const std::span<uint64_t> words = copy_words(bytes, batch);
    for (size_t flags = branch_words - 1; flags < words.size(); flags += branch_words)
        words[flags] = native_branch_flags(words[flags], order_);
    return words;
}

void RecordParser::parse_rare_fields(Cursor& cursor, Sample& sample, Batch& batch) const {
    const perf_event_attr& attr = sample.event->attr;
    if (attr.sample_type & PERF_SAMPLE_RAW) sample.raw = take_raw(cursor);
    if (attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
        sample.branches = branches_of(take_branches(cursor, attr.branch_sample_type), batch);
    if (attr.sample_type & PERF_SAMPLE_REGS_USER) {
        const SampledRegisters registers = take_registers(cursor, attr.sample_regs_user);
        sample.registers_abi = registers.abi;
        sample.registers = words_of(registers.values, batch);
    }
    if (attr.sample_type & PERF_SAMPLE_STACK_USER) sample.user_stack = take_user_stack(cursor);
    if (attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE) sample.weight = cursor.u64();
    if (attr.sample_type & PERF_SAMPLE_DATA_SRC) sample.data_src = cursor.u64();
    if (has_off_cpu_payload(*sample.event)) parse_off_cpu_payload(sample, batch);
}

// The sample's own fields describe whichever thread was running when the wait ended.
void RecordParser::parse_off_cpu_payload(Sample& sample, Batch& batch) const {
    const OffCpuPayload payload(sample.raw, order_);
    // Some versions of perf store these two the other way round. A process is older than its
    // threads.
    const auto [one, other] = thread_at(payload.thread.data(), order_);
    sample.pid = std::min(one, other);
    sample.tid = std::max(one, other);
    sample.period = payload.nanoseconds;
    sample.chain = words_of(payload.chain, batch);
    sample.ip = sample.chain.size() > 1 ? sample.chain[1] : 0;
    sample.misc = (sample.misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
}

// Replaces the last sample with one for each counter that has advanced, weighed by how far.
void RecordParser::split_by_counter(const CounterValues& counts, Batch& batch) {
    const size_t last = batch.samples.size() - 1;
    Sample sample = batch.samples.from(last).front();
    batch.samples.shrink_to(last);
    for (size_t offset = 0; offset < counts.entries.size(); offset += counts.entry_size) {
        const uint8_t* entry = &counts.entries[offset];
        const auto id = load<uint64_t>(entry + counts.id_offset, order_);
        const SampleLayout* member = events_->layout_with_id(id);
        if (!member) {
            ++problems_->samples_without_event;
            continue;
        }
        sample.event = member->event;
        sample.period = events_->advance(*member, id, sample.tid, load<uint64_t>(entry, order_));
        if (sample.period) batch.samples.add(1).front() = sample;
    }
}

[[gnu::always_inline]] inline bool RecordParser::parse_sample(Bytes data,
                                                              const SampleLayout& layout,
                                                              std::endian order, Batch& batch,
                                                              const Bytes* user_chain) {
    const perf_event_attr& attr = layout.event->attr;
    Cursor cursor(data, order);
    cursor.skip(layout.fixed_size);
    const size_t first = batch.samples.size();
    Sample& sample = batch.samples.add(1).front();
    parse_fixed_fields(data, layout, order, sample);

    CounterValues counts;
    if (attr.sample_type & PERF_SAMPLE_READ) counts = take_counts(cursor, attr.read_format);
    if (attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
        const Bytes chain = take_chain(cursor);
        if (!is_deferred(chain, order)) {
            sample.chain = words_of(chain, batch);
            if (attr.wakeup_events == repaired_mark) add_live_trailer(data, sample, batch);
        } else if (user_chain) {
            sample.chain = join(chain, *user_chain, batch);
        } else {
            awaited_ = {sample.tid, load<uint64_t>(chain.last(word_size).data(), order), {}};
            batch.samples.shrink_to(first);
            return false;
        }
    }
    if (attr.sample_type & rare_fields) {
        Cursor rest(cursor.rest(), order);
        parse_rare_fields(rest, sample, batch);
    }
    hash_parts(sample);
    const bool is_wakeup = layout.addr && layout.event->name == wakeup_event_name;
    if (!is_wakeup && !stands_for_unsampled_time(sample.chain)) {
        ++problems_->samples;
        problems_->sample_bytes += data.size();
    }

    Record& record = batch.records.add(1).front();
    record = {PERF_RECORD_SAMPLE, sample.misc, data,        sample.time,
              sample.pid,         sample.tid,  {&sample, 1}};
    if (counts.entry_size && (attr.read_format & PERF_FORMAT_ID)) {
        split_by_counter(counts, batch);
        record.samples = batch.samples.from(first);
    }
    return true;
}

void RecordParser::count_losses(const Record& record) {
    Cursor body = record_body(record.data, order_);
    switch (record.type) {
    case PERF_RECORD_LOST:
        body.skip(word_size); // the event's id
        problems_->lost_records += body.u64();
        break;
    case PERF_RECORD_LOST_SAMPLES:
        // perf's closing count has no time.
        if (!(record.misc & lost_on_purpose))
            (record.time ? problems_->lost_by_hardware : problems_->lost_in_total) += body.u64();
        break;
    case PERF_RECORD_THROTTLE: ++problems_->throttles; break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        if (record.misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) ++problems_->cut_map_lists;
        break;
    case RECORD_AUXTRACE: problems_->trace_bytes += body.u64(); break;
    default:
        if (!is_known_record(record.type)) ++problems_->unknown_records;
    }
}

const Record* RecordParser::add_other(Bytes data, Batch& batch) {
    Record record = record_in(data, order_);
    if (const SampleLayout* layout =
            is_kernel_record(record.type) ? events_->layout_of(data) : nullptr) {
        if (const uint64_t time = events_->time_of(data); time != UINT64_MAX) record.time = time;
        if (layout->trailing_tid && record_header_size + layout->trailing_tid <= data.size())
            std::tie(record.pid, record.tid) =
                thread_at(&data[data.size() - layout->trailing_tid], order_);
    }
    try {
        count_losses(record);
        if (record.type == RECORD_DEFERRED_CHAIN) brought_by(record);
    } catch (const OutOfBounds&) {
        ++problems_->malformed_records;
        return nullptr;
    }
    return &(batch.records.add(1).front() = record);
}

bool RecordParser::add_sample(Bytes data, Batch& batch, const Bytes* user_chain) {
    const size_t sample_count = batch.samples.size();
    try {
        const SampleLayout* layout = events_->layout_of(data);
        // Given as a constant, the usual byte order costs nothing.
        if (layout && order_ == std::endian::native)
            return parse_sample(data, *layout, std::endian::native, batch, user_chain);
        if (layout) return parse_sample(data, *layout, order_, batch, user_chain);
        ++problems_->samples_without_event;
    } catch (const OutOfBounds&) {
        batch.samples.shrink_to(sample_count);
        ++problems_->malformed_records;
    }
    return true;
}

RecordParser::Deferral RecordParser::brought_by(const Record& record) const {
    Cursor body = record_body(record.data, order_);
    const uint64_t cookie = body.u64();
    return {record.tid, cookie, take_chain(body)};
}

} // namespace perfplug
