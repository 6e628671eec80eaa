// SPDX-License-Identifier: MIT
// The host's parts, each by itself.
#include <latch>
#include <map>
#include <random>
#include <set>

#include "common/base/workers.h"
#include "host/options/option-parser.h"
#include "host/process/link-maps.h"
#include "host/stacks/chain-index.h"
#include "host/stacks/frames.h"
#include "host/stacks/recent-chains.h"
#include "tests/support/unit-test.h"

namespace perfplug {
namespace {

TEST(an_address_space_agrees_with_a_table_of_pages_and_its_copy_stays) {
    constexpr uint64_t pages = 64;
    Memory memory(UINT32_MAX);
    Modules modules(memory);
    SpaceIds ids;
    AddressSpace space, copy;
    std::map<uint64_t, Location> model, copys_model;
    std::mt19937 chance(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same in every run
    for (int step = 0; step < 500; ++step) {
        const uint64_t start = chance() % pages, end = start + 1 + chance() % 8,
                       offset = chance() % 99;
        Module& module = modules.file(PERFPLUG_MODULE_USER, "/" + std::to_string(chance() % 5), "");
        space.map({start, end, offset, &module}, ids);
        for (uint64_t at = start; at < end; ++at) model[at] = {&module, offset + at - start};
        if (step == 20) std::tie(copy, copys_model) = std::tie(space, model);
        for (uint64_t at = 0; at < pages; ++at) {
            ck_assert(space.locate(at).module == model[at].module &&
                      space.locate(at).offset == model[at].offset);
            ck_assert(copy.locate(at).module == copys_model[at].module);
        }
    }
}

TEST(spaces_with_the_same_files_have_one_key_wherever_they_map_them) {
    Memory memory(UINT32_MAX);
    Modules modules(memory);
    SpaceIds ids;
    Module &app = modules.file(PERFPLUG_MODULE_USER, "/app", ""),
           &library = modules.file(PERFPLUG_MODULE_USER, "/lib.so", "");
    AddressSpace one, other;
    one.map({10, 20, 0, &app}, ids);
    other.map({70, 80, 0, &library}, ids);
    other.map({50, 60, 0, &app}, ids);
    ck_assert(one.files_key() != other.files_key());
    one.map({30, 40, 0, &library}, ids);
    ck_assert(one.files_key() == other.files_key() && one.id() != other.id());
}

TEST(frames_at_one_offset_of_a_file_have_one_place) {
    Memory memory(UINT32_MAX);
    Modules modules(memory);
    Frames frames(memory);
    const Location location{&modules.file(PERFPLUG_MODULE_USER, "/app", ""), 8};
    const auto at = [&](uint64_t address, int role) {
        return frames[frames.recorded(address, location, PERFPLUG_USER, role)];
    };
    const perfplug_frame low = at(0x1008, PERFPLUG_INTERRUPTED),
                         high = at(0x7008, PERFPLUG_INTERRUPTED);
    ck_assert(low.id != high.id && low.place == high.place);
    ck_assert(at(0x1008, PERFPLUG_INTERRUPTED).id == low.id);
    ck_assert(at(0x1008, PERFPLUG_RETURN_ADDRESS).place != low.place);
}

TEST(a_chain_index_tells_keys_apart_by_both_halves_as_it_grows) {
    Memory memory(UINT32_MAX);
    ChainIndex<uint64_t> index(memory);
    const auto key_of = [](uint64_t i) { return ChainKey{i / 2 * 0x9e3779b97f4a7c15, i % 2}; };
    for (uint64_t i = 0; i < 5000; ++i) index[index.add(key_of(i))] = i;
    for (uint64_t i = 0; i < 5000; ++i) {
        ck_assert(index.find(key_of(i)) == i && index[i] == i);
        ck_assert(index.find({key_of(i).low, 2}) == index.none);
    }
}

TEST(recent_chains_give_the_latest_keys_and_never_anothers_value) {
    RecentChains<uint64_t> recent(std::pmr::get_default_resource());
    const auto key_of = [](uint64_t i) { return ChainKey{i * 0x9e3779b97f4a7c15, i}; };
    ck_assert(!recent.find({}));
    for (uint64_t i = 0; i < 5000; ++i) {
        recent.add(key_of(i), i);
        ck_assert(recent.find(key_of(i)) && *recent.find(key_of(i)) == i);
        const uint64_t* earlier = recent.find(key_of(i / 2));
        ck_assert((!earlier || *earlier == i / 2) && !recent.find(key_of(i + 1)));
    }
}

TEST(options_are_spelled_as_for_getopt_and_the_first_table_wins) {
    constexpr perfplug_option first[] = {PERFPLUG_OPTION('a', "all", nullptr, ""),
                                         PERFPLUG_OPTION('n', "number", "N", ""),
                                         PERFPLUG_END_OF_OPTIONS};
    constexpr perfplug_option second[] = {PERFPLUG_OPTION('a', "also", nullptr, ""),
                                          PERFPLUG_END_OF_OPTIONS};
    Options winner(first), loser(second);
    const std::vector<std::string> words{"-an1", "one", "--num=2", "--number", "3", "--", "-a"};
    const ParsedWords parsed =
        parse_words(words, std::array{&winner, &loser}, UnknownOptions::refuse);
    ck_assert((parsed.operands == std::vector<std::string>{"one", "-a"}));
    ASSERT_TEXT(
        std::string(winner.at("number", 0)) + winner.at("number", 1) + winner.last("number"),
        "123");
    ck_assert(winner.has("all") && !loser.has("also") && parsed.clashes.size() == 1);
}

TEST(a_file_that_could_not_be_read_stays_in_the_link_map) {
    bool has_room = false;
    BinaryCache binaries({.places = {}, .reserve_memory = [&](uint64_t) { return has_room; }});
    WantedFile moved{"/absent/app", ElfFile::open("/proc/self/exe")->build_id()};
    binaries.offer(moved.build_id, "/proc/self/exe");
    Memory memory(1 << 20);
    Modules modules(memory);
    SpaceIds ids;
    AddressSpace space;
    space.map({0x1000, 0x2000, 0, &modules.file(PERFPLUG_MODULE_USER, moved.name, "")}, ids);
    LinkMaps maps(binaries);
    const LinkMap& map = maps.of(space, [&](Module&) { return moved; });
    const auto count_importers = [&] {
        try {
            return int(map.importing(start_main_name).value_or(LinkMap::Files()).size());
        } catch (const OverMemoryLimit&) {
            return -1;
        }
    };
    ck_assert_int_eq(count_importers(), -1);
    ck_assert_int_eq(count_importers(), -1);
    has_room = true;
    ck_assert_int_eq(count_importers(), 1);
}

TEST(posted_tasks_go_before_started_ones) {
    std::latch may_end(1), done(3);
    std::string order;
    const auto noting = [&](char letter) {
        return [&, letter] {
            order += letter;
            done.count_down();
        };
    };
    Workers workers(1);
    workers.post([&] { may_end.wait(); });
    workers.start(noting('c'));
    workers.post(noting('a'));
    workers.post(noting('b'));
    may_end.count_down();
    done.wait();
    ck_assert_str_eq(order.c_str(), "abc");
}

TEST(workers_are_no_more_than_were_allowed) {
    Workers workers(2);
    std::mutex mutex;
    std::set<std::thread::id> threads;
    std::latch done(200);
    for (int i = 0; i < 200; ++i)
        workers.post([&] {
            {
                const std::lock_guard lock(mutex);
                threads.insert(std::this_thread::get_id());
            }
            done.count_down();
        });
    done.wait();
    ck_assert(threads.size() <= 2 && !threads.contains(std::this_thread::get_id()));
}

TEST(whoever_waits_runs_a_task_that_no_worker_has_begun) {
    std::latch may_end(1);
    Workers none(0), busy(1);
    busy.post([&] { may_end.wait(); });
    for (Workers* workers : {&none, &busy}) {
        std::thread::id runner;
        workers->wait(*workers->start([&] { runner = std::this_thread::get_id(); }));
        ck_assert(runner == std::this_thread::get_id());
    }
    may_end.count_down();
}

// If `outer` took on `last` while it waits, `last` would wait for ever.
TEST(a_task_may_wait_for_one_that_waits) {
    using namespace std::chrono_literals;
    Workers workers(2);
    std::atomic<int> done = 0;
    const auto outer = workers.start([&] {
        const auto inner = workers.start([] { std::this_thread::sleep_for(200ms); });
        std::this_thread::sleep_for(100ms);
        workers.wait(*inner);
        ++done;
    });
    std::this_thread::sleep_for(50ms);
    const auto last = workers.start([&] {
        workers.wait(*outer);
        ++done;
    });
    std::this_thread::sleep_for(100ms);
    workers.wait(*last);
    ck_assert_int_eq(done, 2);
}

} // namespace
} // namespace perfplug
