# SPDX-License-Identifier: MIT
"""Reads and uses the flame graph's page. A test file with `load_tests = in_each_browser` runs each of its
PageTests in Chromium and in Firefox."""
import contextlib
import functools
import os
import unittest

import harness
import launchers
from browser import Browser
from scene import BPF, JIT, KERNEL, Code, Scene, Stack

ROW_HEIGHT = 20
HOSTILE = "</script><img src=x onerror=alert(1)><!-- \"'&amp; @PROFILE@"
LONG_NAME = "store::Index<" + ", ".join(f"std::pair<key{n}, std::vector<int> >" for n in range(40)) + ">::insert<int>"
LIBC = "/lib/libc.so.6"
CODE = {
    "main": Code("main", line=10),
    "parse": Code("parse", line=20, text="  token = next();"),
    "parse_end": Code("parse", line=25),
    "render": Code("render"),
    "blit": Code("blit"),
    "frameless_blit": Code("blit", verdict="MENDED", reason="FRAMELESS", hidden_caller="render"),
    "malloc": Code("malloc", LIBC, verdict="MARKED", reason="NO_FRAME_POINTER"),
    "script": Code("script", JIT),
    "syscall": Code("syscall", KERNEL),
    "filter": Code("filter", BPF, line=42, text="if (port == 22)"),
    "hostile": Code(HOSTILE, "/lib/<b>lib.so", line=1, text=HOSTILE),
    "reversing": Code("a\u202eb"),
    "long": Code(LONG_NAME),
    "call": Code("Task::operator()"),
    "compare": Code("Task::operator<"),
    **{shape: Code(f"geometry::{shape}::eval", "/lib/libshapes.so", verdict="MARKED", reason="NO_FRAME_POINTER")
       for shape in ("Poly", "Sum", "Wave")},
    "unnamed": Code(None, "/lib/libfoo.so"),
    "start": Code("_start"),
    "libc_start": Code("__libc_start_main", LIBC),
    "libc_call": Code("__libc_start_call_main", LIBC),
    **{f"spoiler{n}": Code(f"spoiler{n}", f"/lib/lib{n}.so", verdict="MARKED", reason="NO_FRAME_POINTER")
       for n in range(30)},
}
# As repaired, in percent: [truncated] 0-10, and main 10-100. Above main: parse 10-40, render 40-80,
# script 80-90 and syscall 90-100. Half of render is inferred.
USUAL_STACKS = [
    Stack("main render malloc", 10),
    Stack("main parse parse", 20),
    Stack("main parse_end", 10),
    Stack("main render blit", 20),
    Stack("main frameless_blit", 20),
    Stack("main script", 10),
    Stack("main syscall filter", 10),
]


@functools.cache
def scene():
    return Scene(**CODE)


def page_of(data, *arguments):
    page = harness.scratch() / "page.html"
    scene().perfplug("flamegraph", "-i", data, "-o", page, *arguments)
    return page


@functools.cache
def usual_page():
    return page_of(scene().record(USUAL_STACKS))


class FlamePage(Browser):
    """A place in the graph is a percentage of its width, a row, and the pane if it is the lower one."""

    def draw(self, stacks, *events, **window):
        self.open(page_of(scene().record(stacks, *events)), **window)

    def words(self, selector):
        return " ".join(self.text(selector).split())

    def spot(self, percent, row, pane="upper"):
        """Rows count from the root's end of what the pane is scrolled to."""
        place = self.place(f"#{pane} canvas")
        from_root = (row + 0.5) * ROW_HEIGHT
        y = place["y"] + from_root if pane == "lower" else place["bottom"] - from_root
        return place["x"] + place["width"] * percent / 100, y

    def tooltip_at(self, *where):
        self.move(*self.spot(*where))
        return self.words("#tooltip")

    def name_at(self, *where):
        self.move(*self.spot(*where))
        return self.text("#tooltip h2")

    def zoom(self, *where):
        self.click(*self.spot(*where))

    def switch_to(self, position):
        self.click_on(f"label:has([value={position}])")

    def search(self, query):
        self.press("/", *query)
        self.wait_for("byId('matched').ariaBusy === 'false'")
        return self.text("#matched")

    def moment(self, percent):
        place = self.place("#strip")
        return place["x"] + place["width"] * percent / 100, place["y"] + 10

    def pixels(self, canvas, x, y, count=1):
        """The colours of neighbouring pixels, from a point of the window on."""
        place = self.place(canvas)
        data = self.on(canvas, f"[...it.getContext('2d').getImageData({x - place['x']}, {y - place['y']}, {count}, 1).data]")
        return {tuple(data[at:at + 4]) for at in range(0, len(data), 4)}

    def colours_at(self, percent, row, count=1):
        x, y = self.spot(percent, row)
        return self.pixels("#upper canvas", x, y - 8, count)  # above the label

    def tint_at(self, *where):
        """The strongest of red, green and blue, and the weakest."""
        ranked = sorted(zip(self.colours_at(*where).pop(), "rgb"))
        return ranked[2][1] + ranked[0][1]

    def table(self, *titles):
        """These columns of the table of functions, as a tuple for each row."""
        heads, *rows = self.on("#functions", "[...it.rows].map(row => [...row.cells].map(cell => cell.textContent))")
        return [tuple(row[heads.index(title)] for title in titles) for row in rows]

    def functions(self):
        return [name for name, in self.table("Function")]

    def sort_by(self, title):
        heads = self.on("#functions", "[...it.rows[0].cells].map(cell => cell.textContent)")
        self.click_on(f"#functions th:nth-child({heads.index(title) + 1})")


@functools.cache
def running(launcher):
    closing = contextlib.ExitStack()
    unittest.addModuleCleanup(closing.close)
    return FlamePage(closing.enter_context(launcher()))


class PageTest(unittest.TestCase):
    launcher = None

    def setUp(self):
        self.page = running(self.launcher)

    def tearDown(self):
        self.assertEqual(self.page.errors(), [])


def in_each_browser(loader, suites, _pattern):
    classes = dict.fromkeys(type(test) for suite in suites for test in suite)
    # The sanitizers watch the plugin, which writes the same page for both.
    browsers = [launchers.chromium] + [launchers.firefox] * ("PERFPLUG_SANITIZED" not in os.environ)
    return unittest.TestSuite(
        loader.loadTestsFromTestCase(type(f"{each.__name__}.{launcher.__name__}", (each,),
                                          {"launcher": staticmethod(launcher), "__module__": each.__module__}))
        for launcher in browsers for each in classes)
