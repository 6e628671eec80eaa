# SPDX-License-Identifier: MIT
"""`flamegraph`: its command line, and the SVG. The other flamegraph tests have the page."""
import collections
import os
import re
import unittest
import xml.etree.ElementTree as ElementTree

import harness
import perf_data
import perf_oracle
from scene import KERNEL, Code, Scene, Stack, two_events
from wall_time import ASLEEP, RUNNABLE, WallRecording

SVG = "{http://www.w3.org/2000/svg}"
Box = collections.namedtuple("Box", "title start width y fills label")


def boxes_of(text):
    """By title. `start` and `width` are in percent."""
    groups = ElementTree.fromstring(text).findall(f"{SVG}g")
    origin, full = (float(groups[0].find(f"{SVG}rect").get(name)) for name in ("x", "width"))
    boxes = {}
    for group in groups:
        rectangles = group.findall(f"{SVG}rect")
        x, width, y = (float(rectangles[0].get(name)) for name in ("x", "width", "y"))
        title = group.findtext(f"{SVG}title")
        boxes[title] = Box(title, round(100 * (x - origin) / full), round(100 * width / full), y,
                           [rectangle.get("fill") for rectangle in rectangles], group.findtext(f"{SVG}text"))
    return boxes


class FlameGraph(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene(
            main=Code("main"), parse=Code("parse"), render=Code("render"), blit=Code("blit"),
            syscall=Code("syscall", KERNEL), unnamed=Code(None, "/lib/libz.so.1"),
            frameless_blit=Code("blit", verdict="MENDED", reason="FRAMELESS", hidden_caller="render"),
            gap=Code("gap", verdict="MARKED", reason="FRAMELESS"),
            hostile=Code(b"</text><script>&\x01\xff" + "é".encode() * 300))
        cls.data = cls.scene.record([Stack("main render blit", 3), Stack("main frameless_blit", 1),
                                     Stack("main gap", 1), Stack("main parse syscall", 1, period=3000),
                                     Stack("main unnamed", 2)])

    def draw(self, *arguments, data=None, **options):
        return self.scene.perfplug("flamegraph", "-i", data or self.data, *arguments, **options)

    def svg(self, *arguments, **options):
        return boxes_of(self.draw("--format", "svg", *arguments, **options).stdout)

    def test_svg_places_boxes_by_name_and_weight(self):
        boxes = self.svg()
        self.assertEqual({title: (box.start, box.width) for title, box in boxes.items()}, {
            "all (100%)": (0, 100), "app (100%)": (0, 100), "main (100%)": (0, 100),
            "[libz.so.1] (20.0%)": (0, 20), "[missing] (10.0%)": (20, 10), "gap (10.0%)": (20, 10),
            "parse (30.0%)": (30, 30), "syscall (30.0%)": (30, 30),
            "render (40.0%, 25.0% of it inferred)": (60, 40), "blit (40.0%)": (60, 40)})
        self.assertLess(boxes["syscall (30.0%)"].y, boxes["parse (30.0%)"].y)

    def test_svg_tells_kinds_apart_and_has_the_health(self):
        text = self.draw("--format", "svg").stdout
        fills = {title.split()[0]: box.fills for title, box in boxes_of(text).items()}
        self.assertEqual(len({fills[name][0] for name in ("app", "main", "syscall", "[missing]")}), 4)
        self.assertEqual([name for name in fills if "url(#hatch)" in fills[name]], ["render"])
        self.assertIn("87.5% of 8 samples can be trusted", text)

    def test_svg_has_the_colours_of_the_page(self):
        def colours(text):
            return set(re.findall(r"#[0-9a-f]{6}\b", text))

        light = (harness.SOURCE / "plugins/flamegraph/page/colours.css").read_text().partition(".dark")[0]
        used = colours(self.draw("--format", "svg").stdout + self.draw("--format", "svg", "--diff", self.data).stdout)
        self.assertGreater(len(used), 8)
        self.assertLessEqual(used, colours(light))

    def test_svg_keeps_names_as_text(self):
        data = self.scene.record([Stack("hostile", comm="<a>")])
        _, thread, function = self.svg("--title", "<&>", data=data).values()
        self.assertEqual(thread.label, "<a>")
        self.assertEqual(function.title, "</text><script>&\\x01\\xff" + "é" * 300 + " (100%)")
        self.assertRegex(function.label, r"^</text><script>&\\x01\\xffé+\.\.\.$")

    def test_svg_takes_the_first_event_and_says_so(self):
        data = self.scene.record([Stack("parse", event=1), Stack("main")], *two_events())
        done = self.draw("--format", "svg", data=data)
        self.assertEqual([box.label for box in boxes_of(done.stdout).values()], ["all", "app", "main"])
        self.assertIn("page-faults", done.stderr)
        self.assertIn("parse (100%)", self.svg("-e", "page-faults", data=data))

    def test_svg_has_waits_and_wakers_and_can_leave_out_idle_time(self):
        made = WallRecording()
        made.span(7, RUNNABLE, "main", 0, 1)
        made.span(7, ASLEEP, "main take k:futex_wait k:schedule", 1, 4, waker=(7, "main give k:futex_wake"))
        made.span(7, ASLEEP, "main listen libc:accept4 k:schedule", 4, 10)

        def boxes(*arguments):
            return boxes_of(made.run("flamegraph", "--format", "svg", *arguments).stdout)

        whole, busy = boxes(), boxes("--wakers", "--no-idle")
        self.assertIn("listen (60.0%, 6.00 s)", whole)
        self.assertEqual({box.label for box in busy.values() if box.width == 75},
                         {"take", "futex_wait", "[lock]", "[woken by app]", "main", "give", "futex_wake"})
        titles = "[lock] (75.0%, 3.00 s)", "[waiting for a CPU] (25.0%, 1.00 s)", "[woken by app] (75.0%, 3.00 s)", "take (75.0%, 3.00 s)"
        self.assertEqual(len({busy[title].fills[0] for title in titles}), 4)
        self.assertIn("all threads were idle", made.run("flamegraph", "--format", "svg", "--no-idle", "--time", "105,", status=1).stderr)

    def test_svg_diff(self):
        base = self.scene.record([Stack("main parse", 9), Stack("main render", 1)], perf_data.Event("cpu-clock:u"))
        boxes = self.svg("--diff", base)
        grown, shrunk = boxes["render (40.0%, was 10.0%, 25.0% of it inferred)"], boxes["parse (30.0%, was 90.0%)"]
        for box, is_red in ((grown, True), (shrunk, False)):
            red, _, blue = bytes.fromhex(box.fills[1][1:])
            self.assertEqual(red > blue, is_red)

    def test_diff_refuses_another_event(self):
        base = self.scene.record([Stack("main")], perf_data.Event("page-faults", config=2))
        self.assertIn(f"{base} has no samples of cpu-clock, but has page-faults",
                      self.draw("--diff", base, status=1).stderr)

    def test_diff_with_a_missing_base_fails_before_the_input_ends(self):
        endless, writer = os.pipe()
        for end in (endless, writer):
            self.addCleanup(os.close, end)
        done = self.draw("--diff", "absent.data", data="-", stdin=endless, status=1)
        self.assertIn("cannot open absent.data: No such file", done.stderr)

    def test_diff_of_dwarf_against_frame_pointers_matches_below_the_roots(self):
        unwound, walked = perf_oracle.record_spin("--call-graph", "dwarf"), perf_oracle.record_spin("-g")
        done = harness.perfplug("flamegraph", "--format", "svg", "-i", unwound, "--diff", walked)
        self.assertIn("reach main through different start-up code", done.stderr)
        main = max((box for box in boxes_of(done.stdout).values() if box.label == "main"), key=lambda box: box.width)
        self.assertGreater(float(re.search(r"was ([\d.]+)%", main.title)[1]), 50)

    def test_diff_warns_of_roots_that_do_not_match(self):
        done = self.draw("--diff", self.scene.record([Stack("render blit")]))
        self.assertRegex(done.stderr, "warning: 100% of the stacks of .* look new")

    def test_name_of_the_output_picks_the_format(self):
        folder = harness.scratch()
        for name, start in (("a.svg", "<?xml"), ("b.SVG", "<?xml"), ("c.html", "<!DOCTYPE"), ("d", "<!DOCTYPE")):
            self.draw("-o", folder / name)
            self.assertTrue((folder / name).read_text().startswith(start), name)
        self.assertEqual(self.draw().stdout, (folder / "c.html").read_text())
        self.assertIn(".html or .svg", self.draw("-o", folder / "e.png", status=2).stderr)
        self.assertIn("html or svg", self.draw("--format", "png", status=2).stderr)

    def test_terminal_gets_a_file_instead(self):
        folder = harness.scratch()
        self.assertIn("wrote flamegraph.html", self.draw(stdout=harness.terminal(self), cwd=folder).stderr)
        self.assertEqual((folder / "flamegraph.html").read_text(), self.draw().stdout)

    def test_failed_write_keeps_the_earlier_page(self):
        folder = harness.scratch()
        page = folder / "flamegraph.html"
        page.write_text("earlier")
        result = self.draw(stdout=harness.terminal(self), cwd=folder, preexec_fn=harness.disk_full_at(1000), status=1)
        self.assertIn("cannot write flamegraph.html", result.stderr)
        self.assertEqual(page.read_text(), "earlier")
        self.assertEqual(list(folder.iterdir()), [page])

    def test_no_samples_leave_no_file(self):
        page = harness.scratch() / "page.html"
        self.assertIn("no samples", self.draw("--comms", "absent", "-o", page, status=1).stderr)
        self.assertFalse(page.exists())
