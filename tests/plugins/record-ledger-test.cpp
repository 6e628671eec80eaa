// SPDX-License-Identifier: MIT
// The ledger, on schedules whose unsampled time is known.
#include <map>
#include <random>

#include "plugins/record/sampler/time-ledger.h"
#include "tests/support/unit-test.h"

using namespace perfplug::record;

namespace {

constexpr uint64_t interval = 1000;

// One CPU. Times are in the ledger's nanoseconds.
struct Schedule {
    // `timer` is how long the task has until its next sample.
    void run(int32_t tid, uint64_t length, uint64_t& timer, uint64_t period = interval) {
        ledger.on_switch_in({tid, tid, now, 0});
        for (; timer <= length; timer += interval) {
            ledger.on_sample({tid, tid, now + timer, 0}, period);
            ++samples;
        }
        timer -= length;
        now += length;
        ledger.on_switch_out({tid, tid, now, 0});
    }
    void run_whole_task(int32_t tid, uint64_t length) {
        uint64_t timer = interval;
        run(tid, length, timer);
        ledger.on_exit({tid, tid, now, 0});
        ledger.settle(now);
    }

    uint64_t now = 1, samples = 0, reports = 0, latest_period = 0;
    std::map<int32_t, uint64_t> reported; // by thread
    TimeLedger ledger{interval, [this](const Occasion& when, uint64_t period) {
                          ++reported[when.tid];
                          ++reports;
                          latest_period = period;
                      }};
};

} // namespace

TEST(short_tasks_are_reported_in_proportion_to_their_time) {
    Schedule schedule;
    std::minstd_rand random(1);
    for (int i = 0; i < 10000; ++i) {
        schedule.run_whole_task(1, 100 + random() % 201);
        schedule.run_whole_task(2, 500 + random() % 201);
    }
    ck_assert_uint_eq(schedule.samples, 0);
    ck_assert_uint_eq(schedule.reports, (schedule.now - 1) / interval);
    ck_assert_double_eq_tol(schedule.reported[1], 2000, 100);
    ck_assert_double_eq_tol(schedule.reported[2], 6000, 100);
    ck_assert_uint_eq(schedule.latest_period, interval);
}

TEST(tasks_that_share_a_timer_lack_nothing) {
    Schedule schedule;
    std::minstd_rand random(1);
    uint64_t timer = interval;
    for (int i = 0; i < 100000; ++i) {
        schedule.run(int32_t(1 + random() % 200), 20 + random() % 60, timer);
        if (i % 100 == 0) schedule.ledger.settle(schedule.now);
    }
    schedule.ledger.close(schedule.now);
    ck_assert_uint_gt(schedule.samples, 4000);
    ck_assert_uint_eq(schedule.reports, 0);
}

TEST(time_without_samples_goes_to_its_task_in_the_event_s_unit) {
    Schedule schedule;
    uint64_t timer = interval, never = UINT32_MAX;
    for (int i = 0; i < 10; ++i) {
        schedule.run(1, 20 * interval, timer, 3'000'000);
        schedule.run(2, 5 * interval, never);
        schedule.ledger.settle(schedule.now);
    }
    schedule.ledger.close(schedule.now);
    ck_assert((schedule.reported == decltype(schedule.reported){{2, 50}}));
    ck_assert_uint_eq(schedule.latest_period, 3'000'000);
    ck_assert_uint_eq(schedule.ledger.intervals_beyond(257 * interval), 7);
}

TEST(a_lost_switch_makes_up_no_time) {
    Schedule schedule;
    schedule.ledger.on_switch_in({1, 1, 0, 0});
    schedule.ledger.lose_sight(0);
    schedule.ledger.on_switch_out({2, 2, 500 * interval, 0});
    schedule.ledger.close(1000 * interval);
    ck_assert_uint_eq(schedule.reports, 0);
    ck_assert_uint_eq(schedule.ledger.intervals_beyond(1000 * interval), 1000);
}

TEST(samples_out_of_sight_cover_their_time_and_no_other) {
    Schedule schedule;
    schedule.ledger.lose_sight(0);
    for (int i = 0; i < 30; ++i)
        schedule.ledger.on_sample({1, 1, schedule.now += interval, 0}, interval);
    schedule.ledger.regain_sight(0, schedule.now);
    schedule.ledger.on_sample({1, 1, schedule.now - 1, 0}, interval); // it may have left since
    schedule.ledger.settle(schedule.now += 100 * interval);
    uint64_t never = UINT32_MAX;
    schedule.run(1, 5 * interval, never);
    schedule.ledger.close(schedule.now);
    ck_assert_uint_eq(schedule.reports, 5);
    ck_assert_uint_eq(schedule.ledger.intervals_beyond(38 * interval), 2);
}
