// SPDX-License-Identifier: MIT
#include <fcntl.h>
#define XXH_INLINE_ALL

#include <array>
#include <thread>

#include "common/perf-data/order-queue.h"
#include "tests/common/perf-data/random-recording.h"
#include "tests/support/unit-test.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

constexpr std::array formats = {Writer::Format::file, Writer::Format::pipe};

// perf's rule, written the slow and plain way.
std::vector<Seen> in_perfs_order(const std::vector<Seen>& stored) {
    std::vector<Seen> ordered;
    std::multimap<uint64_t, Seen> queue;
    uint64_t limit = 0;
    const auto release = [&] {
        while (!queue.empty() && queue.begin()->first <= limit)
            ordered.push_back(queue.extract(queue.begin()).mapped());
    };
    for (const Seen& record : stored) {
        if (record.type == RECORD_FINISHED_ROUND && !queue.empty()) {
            const uint64_t latest = queue.rbegin()->first;
            release();
            limit = latest;
        }
        if (record.time)
            queue.emplace(record.time, record);
        else
            ordered.push_back(record);
    }
    limit = UINT64_MAX;
    release();
    return ordered;
}

struct Pipe {
    Pipe() {
        std::array<int, 2> ends{};
        ck_assert_int_eq(pipe(ends.data()), 0);
        out = FileDescriptor(ends[0]);
        in = FileDescriptor(ends[1]);
    }
    std::string path() const { return fmt::format("/proc/self/fd/{}", out.get()); }
    void send(Bytes bytes) const {
        if (write(in.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) fail("short write");
    }

    FileDescriptor out, in;
};

} // namespace

Workers one_worker(1);

TEST(what_is_written_is_read_in_perfs_order) {
    for (unsigned seed = 0; seed < 8; ++seed) {
        const RandomRecording recording(seed, 1000);
        const std::vector<Seen> wanted = in_perfs_order(recording.records);
        for (const Writer::Format format : formats) {
            const MemoryFile file(recording.stored_as(format));
            for (Workers* workers : std::array<Workers*, 2>{nullptr, &one_worker}) {
                Reader reader(file.path(), {workers});
                ck_assert_msg(read_records(reader) == wanted, "seed %u", seed);
                ck_assert(!reader.is_damaged());
                ck_assert(reader.progress() == 1);
                ASSERT_TEXT(reader.header().kernel_release, "6");
            }
        }
    }
}

TEST(records_that_straddle_the_windows_on_a_large_file_are_whole) {
    const RandomRecording recording(5, 10000);
    for (const Writer::Format format : formats) {
        const std::vector<uint8_t> whole = recording.stored_as(format);
        ck_assert_uint_gt(whole.size(), 3 * BlockPool::window_size);
        const MemoryFile file(whole);
        Reader reader(file.path(), {&one_worker});
        ck_assert(read_records(reader) == in_perfs_order(recording.records));
        ck_assert(!reader.is_damaged());
    }
}

TEST(a_file_that_is_emptied_while_it_is_read_is_an_error) {
    const MemoryFile file(RandomRecording(6, 10000).stored_as(Writer::Format::file));
    Reader reader(file.path(), {});
    ck_assert_int_eq(truncate(file.path().c_str(), 0), 0);
    std::string message;
    try {
        while (reader.next()) continue;
    } catch (const Error& error) {
        message = error.what();
    }
    ck_assert(message.find("while it was read") != message.npos);
}

TEST(the_order_queue_keeps_both_of_two_blocks_that_lie_side_by_side) {
    const Header header;
    const EventTable events(header);
    OrderQueue queue(events, std::endian::native);
    const std::array<perf_event_header, 2> records = {{{0, 0, 8}, {0, 0, 8}}};
    std::vector<std::weak_ptr<Block>> blocks;
    for (const perf_event_header& record : records) {
        const auto block = std::make_shared<Block>(sizeof record);
        queue.push(bytes_of(&record, sizeof record), 1, block);
        blocks.push_back(block);
    }
    ck_assert(!blocks[0].expired() && !blocks[1].expired());
}

TEST(every_prefix_gives_the_records_before_the_cut) {
    const RandomRecording recording(3, 3);
    for (const Writer::Format format : formats) {
        const std::vector<uint8_t> whole = recording.stored_as(format);
        const auto& first = recording.records[0].data;
        const size_t start =
            std::search(whole.begin(), whole.end(), first.begin(), first.end()) - whole.begin();
        std::vector<Seen> before;
        for (size_t size = 0, end = start; size < whole.size(); ++size) {
            if (before.size() < recording.records.size() &&
                size == end + recording.records[before.size()].data.size()) {
                before.push_back(recording.records[before.size()]);
                end = size;
            }
            const MemoryFile file(Bytes(whole).first(size));
            try {
                Reader reader(file.path(), {});
                ck_assert_msg(read_records(reader) == in_perfs_order(before), "size %zu", size);
                if (format == Writer::Format::file || size > end) ck_assert(reader.is_damaged());
            } catch (const Error& error) {
                ck_assert_msg(size < start, "size %zu: %s", size, error.what());
            }
        }
        ck_assert_uint_ge(before.size(), 10);
    }
}

TEST(both_formats_can_trickle_through_a_pipe) {
    const RandomRecording recording(4, 300);
    for (const Writer::Format format : formats) {
        const std::vector<uint8_t> whole = recording.stored_as(format);
        Pipe pipe;
        const std::jthread writer([&] {
            for (Cursor cursor(whole, std::endian::native); !cursor.at_end();)
                pipe.send(cursor.take(std::min(cursor.remaining(), cursor.position() % 997 + 3)));
            pipe.in = FileDescriptor();
        });
        Reader reader(pipe.path(), {.workers = &one_worker});
        ck_assert(read_records(reader) == in_perfs_order(recording.records));
    }
}

TEST(a_live_pipe_hands_out_records_until_it_is_interrupted) {
    const RandomRecording recording(2, 6);
    const std::vector<Seen> wanted = in_perfs_order(recording.records);
    const Pipe pipe;
    pipe.send(recording.stored_as(Writer::Format::pipe));
    std::atomic<bool> interrupted = false;
    Reader reader(pipe.path(), {&one_worker, &interrupted});
    ck_assert(reader.progress() < 0);

    // The writer stays, so these come only if the reader doesn't wait for more.
    for (int rounds = 0; rounds < 6;) rounds += reader.next()->type == RECORD_FINISHED_ROUND;
    interrupted = true;
    const std::vector<Seen> rest = read_records(reader);
    ck_assert(!rest.empty() && std::equal(rest.rbegin(), rest.rend(), wanted.rbegin()));
    ck_assert(!reader.is_damaged());
    ck_assert(reader.problems().back().starts_with("interrupted"));
}

TEST(a_reader_can_be_dropped_while_it_reads_ahead) {
    const Pipe pipe;
    pipe.send(RandomRecording(2, 6).stored_as(Writer::Format::pipe));
    const MemoryFile file(RandomRecording(2, 1000).stored_as(Writer::Format::file));
    for (const std::string& path : {pipe.path(), file.path()}) {
        Reader reader(path, {.workers = &one_worker});
        for (int rounds = 0; rounds < 4;) rounds += reader.next()->type == RECORD_FINISHED_ROUND;
        ck_assert(reader.problems().empty());
    }
}
