# SPDX-License-Identifier: MIT
"""What a reader of the flame graph's page can choose: a time, a function, a thread, an event, a diff's order."""
import functools
import json
import random

import harness
import perf_data
from flame_page import PageTest, in_each_browser, page_of, scene, usual_page
from scene import Stack, two_events
from tracing_data import Tracepoint, TraceRecording

load_tests = in_each_browser


@functools.cache
def page_of_phases():
    """Ten seconds, with a sample every 10 ms: parse for 4 s, then render for 4 s, then malloc in another thread."""
    def stack(tick):
        if tick >= 800:
            return Stack("main malloc", comm="pool", tid=8, second=tick / 100)
        return Stack("main parse" if tick < 400 else "main render blit", second=tick / 100)

    return page_of(scene().record([stack(tick) for tick in range(1000)]))


@functools.cache
def page_of_threads():
    stacks = [Stack("main parse", 6), Stack("main render blit", 3, comm="pool", tid=8),
              Stack("main malloc", 1, comm="pool", tid=9),
              Stack("main render", 4, comm="pool", tid=8, event=1), Stack("main frameless_blit", 4, event=1)]
    return page_of(scene().record(stacks, *two_events()))


class Time(PageTest):
    def choose(self, start, end, kind="mouse"):
        self.page.drag(self.page.moment(start), self.page.moment(end), kind)

    def test_graph_table_and_health_follow_the_range(self):
        page = self.page
        page.open(page_of_phases())
        self.choose(30, 70)
        self.assertEqual((page.text("#time"), page.text("#subtitle")), ("3 s – 7 s", "400 samples · 400 µs · 2 stacks"))
        self.assertEqual(page.table("Function", "Self")[:2], [("blit", "75.0%"), ("parse", "25.0%")])
        self.assertEqual([page.name_at(percent, 3) for percent in (24, 26)], ["parse", "render"])
        self.assertRegex(page.text("#health"), "^100% of")
        self.choose(70, 90)  # moves the edge
        self.assertEqual(page.text("#time"), "3 s – 9 s")
        self.assertRegex(page.text("#health"), "^83.3% of")
        page.click_on("#all-time")
        self.assertRegex(page.text("#subtitle"), "^1,000 samples")

    def test_range_by_finger_and_by_keys(self):
        page = self.page
        page.open(page_of_phases())
        self.choose(60, 40, "touch")
        self.assertEqual(page.text("#time"), "4 s – 6 s")
        page.press("]")
        self.assertEqual(page.text("#time"), "6 s – 8 s")
        page.press("Escape", "]")
        self.assertEqual((page.text("#time"), page.functions()), ("0 s – 1 s", ["parse", "main"]))

    def test_strip_shows_when_a_thread_or_a_match_ran(self):
        page = self.page
        page.open(page_of_phases())

        def colours():
            return [page.pixels("#strip canvas", *page.moment(percent)).pop() for percent in (20, 60, 90)]

        usual = colours()[0]
        self.assertEqual(colours(), [usual] * 3)
        page.search("blit")
        self.assertEqual([colour == usual for colour in colours()], [True, False, True])
        page.choose("#thread", "pool")
        self.assertEqual(colours(), [(0, 0, 0, 0), (0, 0, 0, 0), usual])

    def test_range_without_samples_says_so(self):
        self.page.open(page_of_phases())
        self.page.choose("#thread", "pool")
        self.choose(10, 20)
        self.assertIn("The thread pool 8 has no samples in 1 s – 2 s", self.page.text("#graph"))
        self.page.press("ArrowUp", "Enter", "c", "i", "i")
        self.assertEqual(self.page.functions(), [])

    def test_wait_counts_when_it_began(self):
        harness.need_plugin("tracepoint")
        switch = Tracepoint("sched:sched_switch", [("long prev_state", "q"), ("pid_t prev_pid", "i"), ("pid_t next_pid", "i")], '""')
        recording = TraceRecording(switch)
        recording.comm(7, "app", time=1)
        for second, thread, successor in ((1, 7, 0), (4, 0, 7), (6, 7, 0), (8, 0, 7)):
            recording.hit(switch, 1, thread, successor, pid=thread, time=second * 10**9)
        path = page_of(recording.write(harness.scratch() / "perf.data"), "--weight", "off-cpu", "--comms", "app")
        for time, waited in (("", "2 samples · 5 s"), ("0-1", "1 sample · 3 s"), ("1-6", "1 sample · 2 s")):
            self.page.open(f"{path.as_uri()}#time={time}")
            self.assertIn(waited, self.page.text("#subtitle"))

    def test_recording_without_times_has_no_strip(self):
        self.page.draw([Stack("main parse", 3), Stack("main blit")], perf_data.Event(sample_type=perf_data.USUAL & ~perf_data.TIME))
        self.assertEqual((self.page.text("#timeline"), self.page.text("#subtitle")), ("", "4 samples · 4 µs · 2 stacks"))

    def test_range_of_many_uneven_samples_has_the_weights_of_the_recording(self):
        stacks = stacks_at_random()
        self.page.open(f"{page_at_random().as_uri()}#time=2.5-6")
        chosen = [stack for stack in stacks if 2.5 <= stack.second < 6]
        self.assertRegex(self.page.text("#subtitle"), f"^{sum(stack.samples for stack in chosen):,} samples")
        whole = sum(stack.samples * stack.period for stack in chosen)
        shares = dict(self.page.table("Function", "Total"))
        for name in ("parse", "render", "blit"):
            part = sum(stack.samples * stack.period for stack in chosen if name in stack.keys)
            self.assertAlmostEqual(float(shares[name][:-1]), 100 * part / whole, delta=0.06)


@functools.cache
def stacks_at_random():
    """More samples than the plugin logs one by one, and than the page weighs exactly."""
    dice = random.Random(1)
    return [Stack(" ".join(dice.choices(["parse", "render", "blit"], k=3)), 120, dice.randrange(1000, 9000),
                  second=tick / 500) for tick in range(5000)]


@functools.cache
def page_at_random():
    return page_of(scene().record(stacks_at_random()))


class CallersAndCallees(PageTest):
    STACKS = [Stack("main parse render blit", 2), Stack("main render blit", 2), Stack("main render syscall", 1),
              Stack("main script render render", 3), Stack("main blit", 2)]

    def test_all_calls_of_a_function_are_merged(self):
        page = self.page
        page.draw(self.STACKS)
        self.assertEqual(page.name_at(30, 4), "render")
        page.press("c")
        self.assertEqual(page.text("#zoom"), "80.0% in render")
        for where, name, share in (((25, 1), "blit", "40.0%"), ((70, 1), "render", "30.0%"), ((95, 1), "syscall", "10.0%"),
                                   ((20, 1, "lower"), "main", "30.0%"), ((50, 1, "lower"), "parse", "20.0%"),
                                   ((80, 1, "lower"), "script", "30.0%"), ((80, 2, "lower"), "main", "30.0%")):
            self.assertRegex(page.tooltip_at(*where), f"^{name} .*? Total {share}")
        self.assertIn("50.0% of render", page.tooltip_at(25, 1))

    def test_from_the_table_to_a_caller_and_back(self):
        page = self.page
        page.draw(self.STACKS)
        page.click_on("#functions .callers")
        self.assertEqual(page.text("#zoom"), "60.0% in blit")
        self.assertEqual(page.name_at(80, 1, "lower"), "render")
        page.press("c")
        self.assertEqual(page.text("#zoom"), "80.0% in render")
        page.zoom(50, 1, "lower")
        self.assertEqual(page.text("#zoom"), "20.0% in render under parse")
        page.reload()
        self.assertEqual(page.text("#zoom"), "20.0% in render under parse")
        page.go(-2)
        self.assertEqual(page.text("#zoom"), "60.0% in blit")
        page.press("Escape")
        self.assertEqual(page.name_at(50, 0), "all")

    def test_a_recursive_functions_self_is_the_tables(self):
        self.page.draw(self.STACKS)
        self.page.name_at(30, 4)
        self.page.press("c")
        self.assertIn("Self 30.0%", self.page.tooltip_at(50, 0))
        self.assertIn(("render", "30.0%"), self.page.table("Function", "Self"))

    def test_callers_are_listed_and_a_zoom_to_one_narrows_the_callees(self):
        page = self.page
        page.draw(self.STACKS)
        page.name_at(30, 4)
        page.press("c")
        self.assertEqual(page.words("#callers"), "Callers of render 30.0% main 30.0% script 20.0% parse")
        page.click_on("#callers span:last-child button")
        self.assertEqual([page.name_at(percent, 1) for percent in (5, 95)], ["blit", "blit"])


class Choices(PageTest):
    def test_health_follows_thread_and_event(self):
        page = self.page
        page.open(page_of_threads())
        for menu, label, subtitle, health in (
                ("#thread", "app", "6 samples · 6 µs · 1 stack", "100% whole 0% mended 0% marked"),
                ("#thread", "pool, 2", "4 samples · 4 µs · 2 stacks", "75.0% whole 0% mended 25.0% marked"),
                ("#thread", "pool 9", "1 sample · 1 µs · 1 stack", "0% whole 0% mended 100% marked"),
                ("#thread", "All", "10 samples · 10 µs · 3 stacks", "90.0% whole 0% mended 10.0% marked"),
                ("#event", "page-faults", "8 samples · 8 K events · 2 stacks", "50.0% whole 50.0% mended 0% marked")):
            page.choose(menu, label)
            self.assertEqual(page.text("#subtitle"), subtitle)
            self.assertIn(f"trusted {health}", page.words("#health"))

    def test_zoom_and_thread_outlast_a_switch_of_event_or_view(self):
        page = self.page
        page.open(page_of_threads())
        page.choose("#thread", "pool 8")
        page.zoom(50, 3)
        for switch, *what in ((page.choose, "#event", "page-faults"), (page.switch_to, "inverted"),
                              (page.switch_to, "recorded"), (page.switch_to, "callers"), (page.switch_to, "flame")):
            switch(*what)
            self.assertEqual((page.text("#zoom"), page.on("#thread", "it.value").split()[:2]),
                             ("100% in render", ["pool", "8"]), what)

    def test_thread_without_samples_of_an_event_stays_chosen(self):
        self.page.open(page_of_threads())
        self.page.choose("#thread", "pool 9")
        self.page.choose("#event", "page-faults")
        self.assertEqual((self.page.text("#empty p"), self.page.on("#thread", "it.value")),
                         ("The thread pool 9 has no samples of page-faults.", "pool 9"))

    def test_zoom_without_samples_of_an_event_says_so_and_returns(self):
        page = self.page
        page.open(page_of_threads())
        page.zoom(30, 3)
        page.choose("#event", "page-faults")
        self.assertEqual((page.text("#zoom"), page.text("#empty p")), ("0% in parse", "The zoom to parse has no samples of page-faults."))
        page.choose("#event", "cpu-clock")
        self.assertEqual(page.text("#zoom"), "60.0% in parse")

    def test_zoom_crosses_what_repair_changed(self):
        page = self.page
        page.open(usual_page())
        page.switch_to("recorded")
        page.zoom(60, 3)
        page.press("r")
        self.assertEqual(page.text("#zoom"), "40.0% in render")

    def test_zoom_stays_on_a_function_that_has_other_callers(self):
        page = self.page
        page.draw([Stack("main parse blit", 2), Stack("main render script blit", 2, event=1), Stack("main", 2, event=1)],
                  *two_events())
        page.zoom(50, 4)
        page.choose("#event", "page-faults")
        self.assertEqual((page.text("#zoom"), page.text("#lacks")), ("50.0% in blit", ""))


class Address(PageTest):
    def seen(self):
        page = self.page
        page.wait_for("byId('matched').ariaBusy === 'false'")
        return [*map(page.words, ("#subtitle", "#zoom", "#matched", "#time", "#functions")),
                *(page.on(field, "it.value") for field in ("#thread", "#search")), page.name_at(50, 3)]

    def test_reload_back_and_a_link_give_the_same_view(self):
        page = self.page
        page.open(page_of_phases())
        views = [self.seen()]
        for step in (lambda: page.drag(page.moment(30), page.moment(90)), lambda: page.choose("#thread", "app"),
                     lambda: page.zoom(50, 3), lambda: page.search("b.it|&#%"), lambda: page.sort_by("Total")):
            step()
            views.append(self.seen())
            self.assertNotEqual(page.evaluate("location.hash"), "")
        self.assertEqual(views[-1][1:4], ["80.0% in render", "80.0% matched, 100% here", "3 s – 9 s"])
        link = page.evaluate("location.href")
        page.reload()
        self.assertEqual(self.seen(), views[-1])
        for view in reversed(views[:-1]):
            page.go(-1)
            self.assertEqual(self.seen(), view)
        page.open(link)
        self.assertEqual(self.seen(), views[-1])

    def test_link_of_another_page_shows_what_it_can(self):
        self.page.open(page_of_phases())
        first = self.seen()
        self.page.open(f"{page_of_phases().as_uri()}#view=x&zoom=a.b&time=70-80&event=y&sort=z&toString=1&%")
        self.assertEqual(self.seen(), first)
        self.assertRegex(self.page.text("#lacks"), "no event y.* no time 70-80 s.* zoom is to a function")
        self.page.open(f"{page_of_phases().as_uri()}#thread=x")
        self.assertEqual((self.page.text("#lacks"), self.page.functions()), ("There is no thread x.", []))

    def test_the_theme_outlasts_a_reload(self):
        self.page.open(usual_page())
        self.page.press("t")
        self.page.reload()
        self.assertTrue(self.page.on("html", "it.classList.contains('dark')"))


class Diff(PageTest):
    def open(self, base, new):
        self.page.open(page_of(scene().record(new), "--diff", scene().record(base, name="old")))

    def test_colours_and_switches(self):
        page = self.page
        self.open([Stack("main parse", 10), Stack("main render", 8), Stack("main blit", 2)],
                  [Stack("main parse", 10, comm="new"), Stack("main render", 30, comm="new")])
        self.assertRegex(page.text("#title"), r"^[^/]+/old → [^/]+/perf.data$")
        self.assertEqual(page.text("#notices"), "")
        self.assertEqual((page.tint_at(10, 2), page.tint_at(50, 2)[0]), ("br", "r"))
        self.assertRegex(page.tooltip_at(50, 2), r"^render .* Base 40.0% .* New 75.0% .* Change \+35.0%")
        page.press("a")
        self.assertIn("Change 0.0%", page.tooltip_at(10, 2))
        self.assertIn("Change +110.0%", page.tooltip_at(50, 2))
        page.press("b")
        self.assertEqual(page.name_at(5, 2), "blit")

    def test_table_and_headline_are_those_of_report(self):
        page, crowd = self.page, [f"spoiler{n}" for n in range(20)]
        base = [Stack("main parse", 5000), Stack("main render", 4000), Stack("main blit", 300), Stack("main call", 10)]
        new = [Stack("main parse", 8200), Stack("main render", 6300), Stack("main script", 450), Stack("main call", 110)]
        base, new = scene().record(base + [Stack(f"main {name}", 1) for name in crowd], name="old"), scene().record(new)
        page.open(page_of(new, "--diff", base))
        for options in (), ("--absolute",):
            rows = json.loads(scene().perfplug("report", "-i", new, "--diff", base, "--json", *options).stdout)["rows"]
            real = [(row["function"], row["trend"]) for row in rows if row["trend"] != "noise"]
            shown = page.table("Function", "Status", "Self change")
            self.assertEqual([row[:2] for row in shown[:len(real)]], real)
            self.assertEqual({row[1] for row in shown[len(real):]}, {""})
            self.assertIn(("Task::operator()", "grew"), real)
            page.press("a")
        self.assertIn(("parse", "", "~+0.9%"), page.table("Function", "Status", "Self change"))
        self.assertEqual(page.text("#headline"), "The whole grew 61%")
        self.assertIn("The whole grew 61%.", scene().perfplug("report", "-i", new, "--diff", base).stdout)

    def test_table_sorts_by_growth_or_by_shrinkage(self):
        self.open([Stack("main parse", 10), Stack("main render", 8), Stack("main blit", 2)],
                  [Stack("main parse", 5), Stack("main render", 12), Stack("main script", 3)])
        for order in "render script main blit parse", "parse blit main script render", "parse render script blit main":
            self.page.sort_by("Self change")
            self.assertEqual(self.page.functions(), order.split())

    def test_a_base_without_samples_here_says_so(self):
        self.open([Stack("main parse")], [Stack("main parse"), Stack("main render", comm="pool", tid=8)])
        self.page.choose("#thread", "pool")
        self.page.press("a")
        self.assertEqual(self.page.text("#headline"), "The base has no samples here")
        self.assertIn(("render", "~+100.0%"), self.page.table("Function", "Self change"))

    def test_large_changes_fit_on_a_phone(self):
        self.open([Stack("main parse")], [Stack("main parse", 9), Stack("main render", 2, period=10**7)])
        self.page.press("a")
        self.page.resize(400, 900)
        self.assertEqual(self.page.evaluate("[...document.querySelectorAll('td.change')].filter("
                                            "cell => cell.scrollWidth > cell.clientWidth).length"), 0)

    def test_names_stay_readable_beside_many_columns_on_a_phone(self):
        self.open([Stack("main parse")], [Stack("main parse"), Stack("main render")])
        self.page.zoom(25, 2)
        self.page.resize(400, 900)
        self.assertTrue(self.page.on("#functions .own", "0 < it.clientWidth && it.scrollWidth <= it.clientWidth"))
        self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), 400)

    def test_stacks_match_below_differing_roots(self):
        self.open([Stack("libc_call main parse", 3), Stack("libc_call main render", 1)],
                  [Stack("start libc_start libc_call main parse", 1), Stack("start libc_start libc_call main render", 1)])
        self.assertRegex(self.page.tooltip_at(25, 2), r"^parse .* Base 75.0% .* New 50.0%")
        self.assertIn("reach main through different start-up code", self.page.text("#notices"))

    def test_roots_that_cannot_be_matched_get_a_warning(self):
        self.open([Stack("parse blit")], [Stack("main parse blit")])
        self.assertIn("record both with the same --call-graph", self.page.text("#notices"))
