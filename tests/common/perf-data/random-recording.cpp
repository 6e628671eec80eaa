// SPDX-License-Identifier: MIT
#include "tests/common/perf-data/random-recording.h"

#include <sys/mman.h>

#include <random>

#include "common/base/handle.h"
#include "common/perf-data/attr.h"

namespace perfplug::test {
namespace {

constexpr uint64_t first_id = 50;
constexpr int32_t pid = 7;

// The second event has one more field before its chain.
void add_events(Header& header) {
    for (const uint64_t extra : {uint64_t{0}, uint64_t{PERF_SAMPLE_ADDR}}) {
        Event& event = header.events.emplace_back();
        event.index = header.events.size() - 1;
        event.name = fmt::format("event{}", event.index);
        event.attr.size = sizeof event.attr;
        event.attr.sample_id_all = 1;
        event.attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | extra;
        event.stored_attr.resize(sizeof event.attr);
        encode_attr(event.attr, event.stored_attr, header.order);
        event.ids = {first_id + event.index};
    }
}

Seen finished(ByteBuilder& record, Seen seen) {
    const Bytes data = record.end_record();
    seen.data.assign(data.begin(), data.end());
    return seen;
}

Seen random_record(std::mt19937_64& random, uint64_t time, std::endian order) {
    ByteBuilder record(order);
    const uint64_t event = random() % 2;
    Seen seen;
    seen.time = time;
    if (random() % 10 == 0) {
        seen.type = PERF_RECORD_COMM;
        record.begin_record(seen.type).put(pid).put(pid).u64(random());
        return finished(record.put(pid).put(pid).u64(time).u64(first_id + event), seen);
    }
    seen.type = PERF_RECORD_SAMPLE;
    seen.period = random() % 1000;
    seen.chain.resize(random() % 40);
    for (uint64_t& address : seen.chain) address = random() >> 16;
    record.begin_record(seen.type).u64(first_id + event).put(pid).put(pid).u64(time);
    record.zeros(event * word_size).u64(seen.period).u64(seen.chain.size()).words(seen.chain);
    return finished(record, seen);
}

} // namespace

RandomRecording::RandomRecording(unsigned seed, size_t rounds) {
    std::mt19937_64 random(seed);
    header.order = byte_order(seed % 2);
    add_events(header);
    const ByteBuilder release = ByteBuilder(header.order).put(uint32_t{4}).put('6').zeros(3);
    header.features[FEATURE_OSRELEASE].assign(release.bytes().begin(), release.bytes().end());

    constexpr uint64_t round_length = 30;
    for (size_t round = 0; round < rounds; ++round) {
        for (size_t processors = random() % 5; processors > 0; --processors) {
            uint64_t time = 1 + round * round_length + random() % (3 * round_length);
            for (size_t count = random() % 12; count > 0; --count, time += random() % 3)
                records.push_back(random_record(random, random() % 30 ? time : 0, header.order));
        }
        ByteBuilder marker(header.order);
        Seen seen;
        seen.type = RECORD_FINISHED_ROUND;
        records.push_back(finished(marker.begin_record(seen.type), seen));
    }
}

std::vector<uint8_t> RandomRecording::stored_as(Writer::Format format) const {
    const MemoryFile file({});
    const Handle<FILE, fclose> output(fopen(file.path().c_str(), "wb"));
    Writer writer(output.get(), format, header);
    for (const Seen& record : records) writer.write(record.data);
    writer.finish();
    fflush(output.get());
    const std::string content = read_all(open_regular_file(file.path()), "it", UINT32_MAX);
    return {content.begin(), content.end()};
}

MemoryFile::MemoryFile(Bytes content) : file_(memfd_create("recording", MFD_CLOEXEC)) {
    if (write(file_.get(), content.data(), content.size()) != std::ssize(content))
        fail("could not fill a file in memory");
}

std::string MemoryFile::path() const {
    return fmt::format("/proc/self/fd/{}", file_.get());
}

std::vector<Seen> read_records(Reader& reader) {
    std::vector<Seen> records;
    while (const Record* record = reader.next()) {
        if (stands_for_header(record->type) || record->type == RECORD_EVENT_UPDATE) continue;
        Seen& seen = records.emplace_back();
        seen.data.assign(record->data.begin(), record->data.end());
        seen.type = record->type;
        seen.time = record->time;
        for (const Sample& sample : record->samples) {
            seen.period += sample.period;
            seen.chain.assign(sample.chain.begin(), sample.chain.end());
        }
    }
    return records;
}

} // namespace perfplug::test
