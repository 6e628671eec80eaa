// SPDX-License-Identifier: MIT
// The ledger of --wall, on schedules whose times are known.
#include <map>
#include <random>

#include "plugins/record/wall/sleeper-watch.h"
#include "plugins/record/wall/wall-ledger.h"
#include "tests/support/unit-test.h"

using namespace perfplug::record;

namespace {

constexpr uint64_t microsecond = 1000, millisecond = 1000 * microsecond;
constexpr int32_t sleeper = 7;

// One thread, which runs at first. A stack's name is a letter, and '-' is none.
struct Life {
    explicit Life(bool samples_kernel = true, bool is_runnable = false)
        : ledger(samples_kernel, [this](const Span& span) {
              const auto name = [](const HeldSample* held) {
                  return held ? char(held->record[0]) : '-';
              };
              ck_assert_uint_ge(span.end.time, latest_end);
              latest_end = span.end.time;
              times[{span.state, name(span.stack)}] += span.length;
              by_waker[name(span.waker)] += span.length;
              total += span.length;
          }) {
        ledger.on_present(after(0), is_runnable);
    }

    Held stack(char name, bool is_trusted = true) const {
        return std::make_shared<HeldSample>(HeldSample{{uint8_t(name)}, is_trusted, now});
    }
    Occasion after(uint64_t length) { return {sleeper, sleeper, now += length}; }
    void sleep(uint64_t length, char place = '-') {
        if (place != '-') ledger.on_leaving(after(0), stack(place));
        ledger.on_switch_out(after(0), false);
        ledger.on_switch_in(after(length));
        ledger.sweep(now);
    }
    uint64_t time(perfplug_state state, char place) { return times[{state, place}]; }

    uint64_t now = 0, total = 0, latest_end = 0;
    std::map<std::pair<perfplug_state, char>, uint64_t> times;
    std::map<char, uint64_t> by_waker;
    WallLedger ledger;
};

} // namespace

TEST(a_waking_parts_the_sleep_from_the_wait_for_a_cpu) {
    Life life;
    life.ledger.on_cpu_sample(life.after(millisecond), millisecond, life.stack('r'));
    life.ledger.on_leaving(life.after(0), life.stack('s'));
    life.ledger.on_switch_out(life.after(0), false);
    life.ledger.on_waking(sleeper, life.after(5 * millisecond).time, life.stack('w'));
    life.ledger.on_switch_in(life.after(2 * millisecond));
    life.ledger.on_switch_out(life.after(0), true);
    life.ledger.on_switch_in(life.after(3 * millisecond));
    life.ledger.on_exit(life.after(0));
    ck_assert_uint_eq(life.time(PERFPLUG_RUNNING, 'r'), millisecond);
    ck_assert_uint_eq(life.time(PERFPLUG_ASLEEP, 's'), 5 * millisecond);
    ck_assert_uint_eq(life.by_waker['w'], 5 * millisecond);
    ck_assert_uint_eq(life.time(PERFPLUG_RUNNABLE, 's'), 2 * millisecond);
    ck_assert_uint_eq(life.time(PERFPLUG_RUNNABLE, 'r'), 3 * millisecond);
}

TEST(thinned_stacks_keep_their_shares_of_the_time) {
    Life life;
    std::minstd_rand random(1);
    std::map<char, uint64_t> truth;
    for (int i = 0; i < 200000; ++i) {
        const char place = i % 50 == 0 ? 'c' : i % 3 ? 'a' : 'b';
        const uint64_t length = (place == 'c'   ? 3000
                                 : place == 'b' ? 45
                                                : 20) *
                                    microsecond +
                                random() % 9000;
        truth[place] += length;
        life.sleep(length, random() % 20 ? '-' : place);
    }
    life.ledger.close(life.now);
    ck_assert_uint_eq(life.total, life.now);
    for (const auto& [place, time] : truth)
        ck_assert_double_eq_tol(double(life.time(PERFPLUG_ASLEEP, place)) / double(time), 1, 0.05);
}

TEST(pooled_time_is_reported_soon_and_never_to_unmapped_code) {
    Life life;
    life.sleep(millisecond, 's');
    life.sleep(millisecond);
    life.ledger.on_switch_out(life.after(0), false);
    life.ledger.sweep(life.after(40 * millisecond).time);
    ck_assert_uint_eq(life.time(PERFPLUG_ASLEEP, 's'), 2 * millisecond);
    life.ledger.on_switch_in(life.after(0));
    life.ledger.on_map(life.after(0));
    life.sleep(millisecond);
    life.ledger.close(life.now);
    ck_assert_uint_eq(life.time(PERFPLUG_ASLEEP, 's'), 2 * millisecond);
}

TEST(a_thread_that_is_runnable_at_first_has_not_slept) {
    Life starved(true, true), busy(true, true);
    for (Life* life : {&starved, &busy})
        life->ledger.on_sighting(life->after(millisecond), 1, PERFPLUG_RUNNABLE, life->stack('p'));
    starved.ledger.on_switch_in(starved.after(millisecond));
    busy.ledger.on_cpu_sample(busy.after(millisecond), millisecond, busy.stack('r'));
    busy.ledger.close(busy.now);
    ck_assert_uint_eq(starved.time(PERFPLUG_RUNNABLE, 'p'), 2 * millisecond);
    ck_assert_uint_eq(busy.time(PERFPLUG_RUNNING, 'r'), 2 * millisecond);
}

TEST(a_long_sleep_gets_no_other_s_stack) {
    Life life;
    life.sleep(300 * millisecond, 's');
    life.sleep(200 * millisecond);
    ck_assert_uint_eq(life.time(PERFPLUG_ASLEEP, 's'), 300 * millisecond);
    ck_assert_uint_eq(life.time(PERFPLUG_ASLEEP, '-'), 200 * millisecond);
}

TEST(a_read_from_outside_counts_only_within_one_sleep) {
    Life life;
    life.sleep(200 * millisecond, 's');
    life.ledger.on_switch_out(life.after(microsecond), false);
    life.ledger.on_sighting(life.after(microsecond), life.now - millisecond, PERFPLUG_ON_LOCK,
                            life.stack('x'));
    life.ledger.on_sighting(life.after(millisecond), life.now, PERFPLUG_ON_POLL, life.stack('p'));
    life.ledger.on_switch_in(life.after(millisecond));
    life.ledger.on_sighting(life.after(microsecond), life.now - millisecond, PERFPLUG_ON_LOCK,
                            life.stack('x'));
    life.ledger.close(life.now);
    ck_assert_uint_eq(life.time(PERFPLUG_ON_POLL, 'p'), 2 * millisecond + microsecond);
    ck_assert_uint_eq(life.time(PERFPLUG_ON_LOCK, 'x'), 0);
}

TEST(a_doubtful_stack_is_asked_for_once_and_gives_way_to_a_trusted_one) {
    Life life;
    life.ledger.on_leaving(life.after(0), life.stack('d', false));
    life.ledger.on_switch_out(life.after(0), false);
    ck_assert_uint_eq(life.ledger.take_doubtful().size(), 1);
    ck_assert_uint_eq(life.ledger.take_doubtful().size(), 0);
    life.ledger.on_sighting(life.after(millisecond), 1, PERFPLUG_ASLEEP, life.stack('t'));
    life.ledger.close(life.now);
    ck_assert_uint_eq(life.time(PERFPLUG_ASLEEP, 't'), millisecond);
}

TEST(time_between_lost_switches_has_no_state) {
    Life life;
    life.ledger.on_switch_out(life.after(0), false);
    life.ledger.on_switch_out(life.after(millisecond), false);
    life.ledger.on_switch_in(life.after(0));
    life.ledger.on_switch_in(life.after(2 * millisecond));
    ck_assert_uint_eq(life.time(PERFPLUG_NO_STATE, '-'), 3 * millisecond);
}

TEST(unseen_time_in_the_kernel_goes_to_no_user_stack) {
    Life life(false);
    for (int i = 0; i < 1000; ++i)
        life.ledger.on_cpu_sample(life.after(3 * millisecond), millisecond, life.stack('u'));
    life.ledger.close(life.now);
    ck_assert_uint_eq(life.time(PERFPLUG_RUNNING, 'u'), 1000 * millisecond);
    ck_assert_uint_eq(life.time(PERFPLUG_RUNNING, '-'), 2000 * millisecond);
}

TEST(any_order_of_records_adds_up_to_the_lifetime) {
    Life life;
    std::minstd_rand random(2);
    for (int i = 0; i < 100000; ++i) {
        const Occasion when = life.after(random() % (uint64_t{1} << random() % 29));
        switch (random() % 24) {
        case 0: life.ledger.cut(when.time); break;
        case 1: life.ledger.close(when.time); break;
        case 23: life.ledger.sweep(when.time); break;
        case 2: life.ledger.on_exec(when, true); break;
        case 3 ... 5: life.ledger.on_cpu_sample(when, millisecond, life.stack('r')); break;
        case 6 ... 8: life.ledger.on_leaving(when, life.stack('s')); break;
        case 9 ... 10:
            life.ledger.on_sighting(when, when.time, PERFPLUG_ON_READ, life.stack('o'));
            break;
        case 11 ... 13: life.ledger.on_waking(sleeper, when.time, life.stack('w')); break;
        case 14 ... 18: life.ledger.on_switch_in(when); break;
        default: life.ledger.on_switch_out(when, random() % 2);
        }
    }
    life.ledger.on_exit(life.after(1));
    const uint64_t lifetime = life.now;
    life.sleep(millisecond, 's');
    life.ledger.close(life.now);
    ck_assert_uint_eq(life.total, lifetime);
}

TEST(only_a_sleep_without_a_sample_is_read_and_only_once) {
    SleeperWatch watch;
    watch.on_sleep({1, 1, 20});
    watch.on_switch_in({1, 1, 10});
    watch.on_switch_in({2, 2, 30}); // another CPU's record comes first
    watch.on_sleep({2, 2, 20});
    watch.on_sleep({3, 3, 20});
    watch.on_leaving_sample({3, 3, 19});
    ck_assert(watch.choose(millisecond, 15).empty());
    const std::vector<Occasion> chosen = watch.choose(millisecond, millisecond);
    ck_assert(chosen.size() == 1 && chosen[0].tid == 1);
    ck_assert(watch.choose(2 * millisecond, millisecond).empty());
}
