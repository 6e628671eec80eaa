# SPDX-License-Identifier: MIT
"""The flame graph's page on wall-clock time: lanes, states, wakers and idle workers, against sums made here."""
import collections
import functools
import random
import re

import harness
from flame_page import HOSTILE, PageTest, in_each_browser, page_of, scene
from scene import Stack
from wall_time import ASLEEP, ON_DISK, RUNNABLE, RUNNING, START, WallRecording, nanoseconds

load_tests = in_each_browser

Span = collections.namedtuple("Span", "tid doing start end")
# What a thread does: its state in the recording, its stack, and its state on the page.
DOINGS = {
    "compute": (RUNNING, "main serve compute", "Running"),
    "commit": (RUNNING, "main write commit", "Running"),
    "preempted": (RUNNABLE, "main serve compute", "Waiting for a CPU"),
    "flush": (ON_DISK, "main write flush libc:fsync k:io_schedule k:schedule", "Asleep on disk"),
    "lock": (ASLEEP, "main serve take_row libc:pthread_mutex_lock k:futex_wait k:schedule", "Asleep"),
    "idle": (ASLEEP, "main listen libc:accept4 k:inet_csk_accept k:schedule", "Idle"),
}
COLOURS = {"Running": "running", "Waiting for a CPU": "runnable", "Asleep on disk": "disk", "Asleep": "asleep", "Idle": "idle"}
WAKER = 9, "main write commit libc:pthread_mutex_unlock k:futex_wake"
NAMES = {8: "session", 9: "writer", 10: "listener"}
# The first sample is at 1.013 s, and the strip starts at 0.
SERVICE = [Span(8, "compute", 0, 1.013), Span(8, "preempted", 1.013, 2), Span(8, "lock", 2, 8.507), Span(8, "compute", 8.507, 10),
           Span(9, "commit", 0.5, 3), Span(9, "flush", 3, 6), Span(9, "commit", 6, 9), Span(10, "idle", 0, 10)]


def recording_of(spans, names):
    made = WallRecording()
    for tid, name in names.items():
        made.thread(tid, name)
    for tid, doing, start, end in sorted(spans, key=lambda span: span.end):
        made.span(tid, *DOINGS[doing][:2], start, end, waker=WAKER if doing == "lock" else None)
    return made


def drawn(made, *arguments):
    path = harness.scratch() / "page.html"
    made.run("flamegraph", "-o", path, *arguments)
    return path.as_uri()


@functools.cache
def service(*arguments):
    return drawn(recording_of(SERVICE, NAMES), *arguments)


@functools.cache
def crowd():
    """A pool of 1,000 threads that each change what they do at random, and a listener."""
    dice, spans = random.Random(1), [Span(10, "idle", 0, 10)]
    for tid in range(1000, 2000):
        edges = [0, *sorted(round(dice.uniform(0, 10), 6) for _ in range(3)), 10]
        spans += [Span(tid, dice.choice(list(DOINGS)), *pair) for pair in zip(edges, edges[1:])]
    return spans, drawn(recording_of(spans, {9: "writer", 10: "listener"} | {tid: f"worker-{tid - 999}" for tid in range(1000, 2000)}))


def seconds_by(key, spans, start=0, end=10):
    sums = collections.Counter()
    for span in spans:
        sums[key(span)] += max(min(span.end, end) - max(span.start, start), 0)
    return +sums


def state_of(span):
    return DOINGS[span.doing][2]


def seconds_in(text):
    number, unit = re.search(r"([\d.,]+) (s|ms|µs|ns)\b", text).groups()
    return float(number.replace(",", "")) / 1000 ** ["s", "ms", "µs", "ns"].index(unit)


class LanesTest(PageTest):
    def assert_seconds(self, shown, expected):
        """The page gives three digits."""
        self.assertEqual(shown.keys(), expected.keys())
        for key, seconds in expected.items():
            self.assertAlmostEqual(shown[key], seconds, delta=0.005 * seconds, msg=key)

    def states(self):
        items = self.page.on("#states", "[...it.children].map(item => [item.childNodes[1].data.trim(), item.lastChild.textContent])")
        return {label: seconds_in(time) for label, time in items if seconds_in(time)}

    def own_times(self):
        return {name: seconds_in(own) for name, own in self.page.table("Function", "Self") if seconds_in(own)}

    def lanes(self):
        return self.page.on("#lanes", "[...it.querySelectorAll('.label')].map(label => label.children[1].textContent + "
                                      "label.children[2].textContent)")

    def lane(self, name):
        return f".lane:nth-child({self.lanes().index(name) + 1})"

    def spot(self, name, percent):
        place = self.page.place(f"{self.lane(name)} canvas")
        return place["x"] + place["width"] * percent / 100, place["y"] + place["height"] / 2

    def colour_at(self, name, percent):
        return self.page.pixels(f"{self.lane(name)} canvas", *self.spot(name, percent)).pop()

    def colour(self, name):
        return (*bytes.fromhex(self.page.on("html", f"getComputedStyle(it).getPropertyValue('--{name}')").strip()[1:]), 255)

    def menu(self):
        return self.page.on("#thread", "[...it.options].map(option => option.text.trim())")


class Service(LanesTest):
    def test_lanes_have_the_colours_of_the_states_in_both_themes(self):
        self.page.open(service())
        for _ in "light", "dark":
            for span in SERVICE:
                self.assertEqual(self.colour_at(f"{NAMES[span.tid]} {span.tid}", 5 * (span.start + span.end)),
                                 self.colour(COLOURS[state_of(span)]), span)
            self.assertEqual([self.colour_at("writer 9", percent)[3] for percent in (3, 95)], [0, 0])
            self.page.press("t")
        self.page.move(*self.spot("session 8", 50.2))
        self.assertEqual(self.page.words("#tooltip"), "session 8 5 s – 5.05 s Asleep 50 ms Most of all in take_row [lock]")

    def test_a_range_has_the_part_of_each_span_that_lies_in_it(self):
        for start, end in (0, 10), (0.95, 1.05), (5, 5.1), (2.5, 8.55):
            self.page.open(f"{service()}#time={start}-{end}")
            self.assert_seconds(self.states(), seconds_by(state_of, SERVICE, start, end))
            threads = seconds_by(lambda span: span.tid, SERVICE, start, end)
            self.assertCountEqual(self.menu()[1:], [f"{NAMES[tid]} {tid} · {100 * seconds / threads.total():.1f}%"
                                                    for tid, seconds in threads.items()])

    def test_a_drag_in_a_lane_chooses_its_thread_and_time_and_a_link_keeps_them(self):
        page = self.page
        page.open(service())
        page.drag(self.spot("session 8", 50), self.spot("session 8", 51))
        for _ in "chosen", "reloaded":
            self.assertEqual((page.text("#time"), page.text("#subtitle")), ("5 s – 5.1 s", "1 sample · 100 ms · 1 stack"))
            self.assertEqual(page.table("Function", "Self", "Spent")[0], ("take_row", "100 ms 100%", "lock "))
            self.assertEqual([page.name_at(50, row) for row in (1, 4, 6, 7)], ["session", "take_row", "futex_wait", "[lock]"])
            self.assertEqual(page.on("[aria-selected=true] .label", "it.title"), "session 8")
            page.reload()
        page.click(*self.spot("writer 9", 80))
        self.assertEqual(self.own_times(), {"flush": 0.1})
        page.click_on("#all-threads")
        self.assertEqual(self.own_times(), {"flush": 0.1, "take_row": 0.1, "listen": 0.1})

    def test_the_table_ranks_by_the_function_that_blocked_in_the_states_that_are_shown(self):
        blockers = {"compute": "compute", "preempted": "compute", "commit": "commit", "flush": "flush", "lock": "take_row", "idle": "listen"}
        self.page.open(service())
        for key, doings in (("t", DOINGS), ("h", DOINGS.keys() - {"idle"}), ("s", {"compute", "commit"}), ("s", {"preempted", "flush", "lock"})):
            self.page.press(key)
            expected = seconds_by(lambda span: blockers[span.doing], [span for span in SERVICE if span.doing in doings])
            self.assert_seconds(self.own_times(), expected)
            self.assertEqual(list(self.own_times()), [name for name, _ in expected.most_common()])
            self.assertEqual("listener 10" in self.lanes(), "idle" in doings)
        self.assertNotIn("schedule", self.page.functions())
        self.assertLess(self.colour_at("session 8", 5)[3], 100)

    def test_no_idle_only_sets_the_switch(self):
        self.page.open(service("--no-idle"))
        self.assertNotIn("listen", self.own_times())
        self.page.click_on("label:has(#idle)")
        self.page.reload()
        self.assertEqual(self.own_times()["listen"], 10)

    def test_a_sleep_goes_on_with_its_waker_and_waits_have_their_own_colours(self):
        page = self.page
        page.open(f"{service('--wakers')}#thread=session&time=1-3")
        self.assertEqual([page.name_at(75, row) for row in range(7, 12)], ["[lock]", "[woken by writer]", "main", "write", "commit"])
        self.assertRegex(page.tooltip_at(75, 11), "Total 50.0% · 1 s")
        self.assertEqual([page.colours_at(*where) for where in ((25, 5), (75, 7), (75, 8))],
                         [{self.colour(name)} for name in ("runnable", "asleep", "waker")])
        self.assertEqual(self.own_times(), {"compute": 1, "take_row": 1})

    def test_a_zoom_or_thread_without_samples_says_so(self):
        page = self.page
        page.open(f"{service()}#thread=writer&time=0-0.4")
        self.assertEqual((page.text("#empty p"), page.functions()), ("The thread writer has no samples in 0 s – 0.4 s.", []))
        page.open(f"{service()}#thread=session")
        page.zoom(80, 4)
        page.press("]")
        self.assertEqual((page.text("#empty p"), page.functions(), page.name_at(50, 0)),
                         ("The zoom to take_row has no samples in the thread session in 0 s – 1 s.", [], ""))
        page.click_on("#empty button:last-child")
        self.assertEqual(page.text("#zoom"), "65.1% in take_row")

    def test_samples_that_sum_short_spans_never_overfill_a_range(self):
        # In each 40 ms, the thread runs and waits by turns, and two samples at the end have the sums.
        spans = [Span(8, doing, end / 25 - length, end / 25) for end in range(1, 51) for doing, length in (("compute", 0.03), ("lock", 0.01))]
        path = drawn(recording_of([Span(10, "idle", 0, 2), *spans], NAMES))
        for start, end in (0, 0.01), (1.03, 1.04), (0.5, 0.6):
            self.page.open(f"{path}#thread=session&time={start}-{end}")
            self.assertAlmostEqual(sum(self.states().values()), end - start)

    def test_a_renamed_thread_has_one_lane(self):
        made = WallRecording()
        for start, name in enumerate(("app", "request-1", "session")):
            made.comm(7, name, tid=8, time=nanoseconds(START + start))
            made.span(8, RUNNING, "main", start, start + 0.5)
        self.page.open(f"{drawn(made)}#thread=session&tid=8")
        self.assertEqual((self.lanes(), self.states()), (["session 8"], {"Running": 1.5}))


class Crowd(LanesTest):
    def test_a_pool_is_one_lane_and_one_box_until_it_is_opened(self):
        page = self.page
        spans, path = crowd()
        page.open(f"{path}#time=2.5-7.05")
        self.assertEqual(self.lanes(), ["worker-* ×1000", "listener 10"])
        page.click_on(".lane .clipped")
        self.assert_seconds(self.states(), seconds_by(state_of, [span for span in spans if span.tid != 10], 2.5, 7.05))
        self.assertEqual({page.name_at(percent, 1) for percent in (1, 99)}, {"worker-*"})
        page.click_on(".opener")
        page.on("#lanes", "it.scrollTop = 10000")
        page.settle()
        self.assertLess(len(self.lanes()), 20)
        name = self.lanes()[2]
        page.click(*self.spot(name, 10))
        page.reload()
        self.assertEqual(page.on("[aria-selected=true] .label", "it.title"), name)
        self.assert_seconds(self.states(), seconds_by(state_of, [span for span in spans if span.tid == int(name.split()[1])], 2.5, 7.05))

    def test_keys_reach_every_lane_on_a_phone(self):
        page = self.page
        spans, path = crowd()
        page.open(path, width=400)
        page.press("l", "ArrowRight", "ArrowDown", "Enter")
        running = seconds_by(lambda span: span.tid, [span for span in spans if state_of(span) == "Running"])
        self.assertAlmostEqual(running[int(page.on("#thread", "it.value").split()[1])], max(running.values()))
        page.press("End", "Enter")
        self.assertEqual(self.states(), {"Idle": 10})
        page.press("ArrowUp", "ArrowLeft", "Enter")
        self.assertEqual((self.lanes(), seconds_in(page.text("#subtitle"))), (["worker-* ×1000", "listener 10"], 10000))
        self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), 400)
        strip, track = page.place("#strip"), page.place(".lane canvas")
        self.assertEqual((strip["x"], strip["width"]), (track["x"], track["width"]))


class Processor(LanesTest):
    def test_lanes_show_when_each_thread_was_sampled(self):
        page = self.page
        stacks = [Stack("main parse" if tick < 600 else "main render", period=10**7, second=tick / 100,
                        **({} if tick < 600 else {"comm": HOSTILE[:15], "tid": 8})) for tick in range(1000)]
        page.open(page_of(scene().record(stacks)))
        other = f"{HOSTILE[:15]} 8"
        self.assertEqual([[self.colour_at(name, percent)[3] for percent in (30, 80)] for name in ("app 7", other)], [[255, 0], [0, 255]])
        self.assertEqual(page.text("#states") + page.text("[name=state]"), "")
        page.drag(page.moment(50), page.moment(90))
        self.assertEqual(self.menu(), ["All threads", f"{other} · 75.0%", "app 7 · 25.0%"])
        page.click_on(f"{self.lane('app 7')} .label")
        self.assertEqual((page.text("#subtitle"), page.functions()), ("100 samples · 1 s · 1 stack", ["parse", "main"]))

    def test_a_zoom_does_not_move_to_other_callers_in_another_range(self):
        page = self.page
        page.draw([Stack("main parse blit", second=0), Stack("main render blit", second=1)])
        page.zoom(25, 4)
        page.press("[")
        self.assertRegex(page.text("#empty p"), "^The zoom to blit has no samples in ")
