// SPDX-License-Identifier: MIT
#include <filesystem>
#include <fstream>

#include "plugins/record/sampler/cpus.h"
#include "plugins/record/sampler/generic-events.h"
#include "plugins/record/sampling.h"
#include "tests/support/unit-test.h"

using namespace perfplug::record;

namespace {

constexpr uint64_t kibibyte = 1 << 10, mebibyte = 1 << 20;

// The kernel allows 516 KiB a CPU, and `ulimit -l` on top.
MachineLimits plain_user(uint32_t cpus, uint64_t ulimit, uint32_t page_size = 4096) {
    return {.cpus = cpus, .page_size = page_size, .lockable_bytes = 516 * kibibyte * cpus + ulimit};
}

} // namespace

TEST(the_buffers_fit_what_may_be_locked) {
    for (const uint32_t page_size : {4096, 65536})
        for (const uint32_t cpus : {1, 2, 3, 8, 48, 256})
            for (const uint64_t ulimit :
                 {uint64_t{0}, 64 * kibibyte, 8 * mebibyte, 4096 * mebibyte}) {
                const MachineLimits limits = plain_user(cpus, ulimit, page_size);
                const uint64_t pages = choose_sampling(limits, {}).buffer_pages;
                ck_assert_uint_eq(pages & (pages - 1), 0);
                const uint64_t others = side_band_pages_beside(pages, limits);
                ck_assert_uint_eq(others & (others - 1), 0);
                ck_assert_uint_le(
                    (pages + others + switch_pages_beside(others) + 3) * page_size * cpus,
                    limits.lockable_bytes);
                ck_assert_uint_ge(pages * page_size, (page_size == 4096 ? 256 : 128) * kibibyte);
            }
}

TEST(with_room_the_dump_is_the_largest) {
    const Sampling sampling = choose_sampling(plain_user(2, 8 * mebibyte), {});
    ck_assert(sampling.rate == 699 && sampling.dump_size == 65528 && !sampling.is_cramped);
}

TEST(the_rate_gives_way_before_the_dump) {
    const Sampling sampling = choose_sampling(plain_user(2, 64 * kibibyte), {});
    ck_assert(sampling.rate == 249 && sampling.dump_size == 65528 && sampling.is_cramped);
}

TEST(the_dump_gives_way_to_the_user_s_rate_but_not_the_user_s_dump) {
    const MachineLimits limits = plain_user(2, 64 * kibibyte);
    const Sampling sampling = choose_sampling(limits, {.rate = 999, .dump_size = {}});
    ck_assert(sampling.rate == 999 && sampling.dump_size == 16384);
    ck_assert_uint_eq(choose_sampling(limits, {.rate = 999, .dump_size = 60000}).dump_size, 60000);
}

TEST(a_large_machine_or_a_throttled_kernel_gets_a_lower_rate) {
    const SamplingWishes all_cpus{.rate = {}, .dump_size = {}, .is_system_wide = true};
    ck_assert_uint_le(64 * choose_sampling({.cpus = 64}, all_cpus).rate, 8000);
    ck_assert_uint_eq(choose_sampling({.cpus = 20000}, all_cpus).rate, 49);
    ck_assert_uint_eq(choose_sampling({.cpus = 2, .highest_rate = 250}, {}).rate, 250);
}

TEST(events_with_other_names_or_modifiers_are_left_to_perf) {
    for (const char* name : {"", ":u", "sched:sched_switch", "cpu/event=0x3c/", "L1-dcache-loads",
                             "cycles:S", "cycles:pppp"})
        ck_assert_msg(!generic_event(name), "%s", name);
    const GenericEvent event = generic_event("cpu-cycles:upp").value();
    ck_assert(event.is_cycles() && event.is_user_only && event.precision == 2);
    ASSERT_TEXT(event.as("cpu-clock").name, "cpu-clock:upp");
}

// As /sys has them on an Alder Lake.
TEST(each_kind_of_core_has_its_own_counters) {
    namespace fs = std::filesystem;
    std::string sources = fs::temp_directory_path() / "perfplug-test-XXXXXX";
    ck_assert(mkdtemp(sources.data()));
    const auto add = [&](const char* name, int type, const char* list, const char* cpus) {
        const fs::path folder = fs::path(sources) / name;
        fs::create_directory(folder);
        std::ofstream(folder / "type") << type << '\n';
        std::ofstream(folder / list) << cpus << '\n';
    };
    add("uncore_imc_0", 20, "cpumask", "0");
    add("cpu_core", 4, "cpus", "0-1,4");
    const bool is_uniform = hybrid_pmu_types(sources).empty();
    add("cpu_atom", 10, "cpus", "2-3");
    const auto types = hybrid_pmu_types(sources);
    fs::remove_all(sources);
    ck_assert(is_uniform);
    ck_assert((types == decltype(types){{0, 4}, {1, 4}, {2, 10}, {3, 10}, {4, 4}}));
}
