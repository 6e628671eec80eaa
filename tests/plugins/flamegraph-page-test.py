# SPDX-License-Identifier: MIT
"""The flame graph's page, used with mouse and keys in headless Chromium."""
import itertools
import unittest

import harness
from browser import Browser
from scene import BPF, JIT, KERNEL, Code, Scene, Stack, two_events

ROW_HEIGHT = 20
HOSTILE = "</script><img src=x onerror=alert(1)><!-- \"'&amp; @PROFILE@"
CODE = {
    "main": Code("main", line=10),
    "parse": Code("parse", line=20, text="  token = next();"),
    "parse_end": Code("parse", line=25),
    "render": Code("render"),
    "blit": Code("blit"),
    "frameless_blit": Code("blit", verdict="MENDED", reason="FRAMELESS", hidden_caller="render"),
    "malloc": Code("malloc", "/lib/libc.so.6", verdict="MARKED", reason="NO_FRAME_POINTER"),
    "script": Code("script", JIT),
    "syscall": Code("syscall", KERNEL),
    "filter": Code("filter", BPF, line=42, text="if (port == 22)"),
    "hostile": Code(HOSTILE, "/lib/<b>lib.so", line=1, text=HOSTILE),
}
# As repaired, in percent: [truncated] 0-10, and main 10-100. Above main: parse 10-40, render 40-80,
# script 80-90 and syscall 90-100. Half of render is inferred.
STACKS = [
    Stack("main render malloc", 10),
    Stack("main parse parse", 20),
    Stack("main parse_end", 10),
    Stack("main render blit", 20),
    Stack("main frameless_blit", 20),
    Stack("main script", 10),
    Stack("main syscall filter", 10),
]


def setUpModule():
    global browser, scene, usual_page
    harness.need("chromium")
    scene = Scene(**CODE)
    usual_page = page_of(scene.record(STACKS))
    browser = Browser()
    unittest.addModuleCleanup(browser.close)


def page_of(data, *arguments):
    page = harness.scratch() / "page.html"
    scene.perfplug("flamegraph", "-i", data, "-o", page, *arguments)
    return page


def spot(percent, row, inverted=False):
    graph = browser.place("#graph")
    from_root = (row + 0.5) * ROW_HEIGHT
    return graph["x"] + graph["width"] * percent / 100, graph["y"] + from_root if inverted else graph["bottom"] - from_root


def tooltip_at(*where):
    browser.move(*spot(*where))
    return " ".join(browser.text("#tooltip").split())


def name_at(*where):
    browser.move(*spot(*where))
    return browser.text("#tooltip h2")


def colours_at(percent, row, count=1):
    """Of neighbouring pixels, above the label."""
    x, y = spot(percent, row)
    canvas = browser.place("#canvas")
    data = browser.evaluate("[...document.getElementById('canvas').getContext('2d').getImageData("
                            f"{x - canvas['x']}, {y - canvas['y'] - 8}, {count}, 1).data]")
    return {tuple(data[at:at + 4]) for at in range(0, len(data), 4)}


def tint_at(*where):
    """The strongest of red, green and blue, and the weakest."""
    red, green, blue, _ = colours_at(*where).pop()
    ranked = sorted(zip((red, green, blue), "rgb"))
    return ranked[2][1] + ranked[0][1]


def table():
    return [row.split("\t") for row in browser.text("#functions tbody").splitlines()]


class PageTest(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(browser.seen("Runtime.exceptionThrown"), [])


class UsualPage(PageTest):
    def setUp(self):
        browser.open(usual_page)

    def test_loads_nothing_and_may_not(self):
        requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [usual_page.as_uri()])
        self.assertEqual(browser.seen("Log.entryAdded"), [])
        refused = browser.evaluate("""new Promise(done => {
            document.onsecuritypolicyviolation = event => done(event.effectiveDirective);
            const script = document.createElement("script");
            script.onerror = () => setTimeout(done, 1000, "tried to load");
            script.src = "beside-the-page.js";
            document.body.append(script);
        })""")
        self.assertEqual(refused, "script-src-elem")

    def test_health_stands_on_top(self):
        self.assertEqual(" ".join(browser.text("#health").split()),
                         "90.0% of the stacks can be trusted 70.0% whole 20.0% mended 10.0% marked 0% not checkable")
        self.assertLess(browser.place("#health")["bottom"], browser.place("#graph")["top"])
        browser.click_on("#health summary")
        self.assertRegex(browser.text("#health"), r"libc.so.6: the frame pointer was overwritten\s+malloc")

    def test_boxes_are_as_wide_as_their_weight(self):
        names = [name_at(percent, 3) for percent in (9, 11, 39, 41, 79, 81, 89, 91)]
        self.assertEqual(names, ["malloc", "parse", "parse", "render", "render", "script", "script", "syscall"])
        self.assertIn("Total 40.0% · 40 µs · 40 samples", tooltip_at(50, 3))
        self.assertEqual(name_at(50, 5), "")

    def test_tooltip_has_source_lines(self):
        self.assertIn("Self 10.0% · 10 µs · 10 samples Hot lines 10.0% scene.c:25 Called from scene.c:10",
                      tooltip_at(20, 3))
        self.assertIn("Called from scene.c:20 token = next();", tooltip_at(20, 4))
        self.assertRegex(tooltip_at(95, 4), r"BPF .* 10.0% scene.c:42 if \(port == 22\)")

    def test_colour_tells_kinds_apart(self):
        user, jit, kernel, bpf = tint_at(20, 3), tint_at(85, 3), tint_at(95, 3), tint_at(95, 4)
        self.assertEqual((user, jit, kernel, bpf), ("rb", "gr", "br", "bg"))
        self.assertEqual(browser.text("#legend").splitlines(),
                         ["User", "Kernel", "JIT", "BPF", "Inferred from the code", "Stack cut off"])

    def test_inferred_part_is_hatched_and_markers_stand_out(self):
        self.assertEqual(len(colours_at(57, 3, 12)), 1)
        self.assertGreater(len(colours_at(61, 3, 12)), 1)
        self.assertIn("Inferred 50.0% of this box: a frameless function hid its caller", tooltip_at(50, 3))
        self.assertEqual(tint_at(5, 2), "rg")
        self.assertRegex(tooltip_at(5, 2), r"^\[truncated\] .* the frame pointer was overwritten")

    def test_zoom(self):
        browser.click(*spot(50, 3))
        self.assertEqual(browser.text("#zoom"), "40.0% in render")
        self.assertEqual([name_at(1, row) for row in range(5)], ["all", "app", "main", "render", "blit"])
        self.assertEqual([row[2] for row in table()], ["blit", "main", "render"])
        browser.click(*spot(1, 2))
        self.assertEqual(browser.text("#zoom"), "90.0% in main")
        browser.click_on("#reset")
        self.assertEqual(name_at(1, 3), "malloc")

    def test_search_counts_each_stack_once(self):
        browser.press("/", *"^(pars|b.it)")
        self.assertEqual(browser.text("#matched"), "70.0% matched")
        self.assertEqual((tint_at(20, 3), tint_at(50, 3)), ("rg", "rb"))
        self.assertEqual([row[2] for row in table()], ["blit", "parse"])
        browser.click(*spot(50, 3))
        self.assertEqual(browser.text("#matched"), "70.0% matched, 100% here")
        browser.press("Escape")
        self.assertEqual(browser.text("#matched"), "")

    def test_search_takes_a_broken_regex_as_text(self):
        browser.press("/", *"[trunc")
        self.assertEqual(browser.text("#matched"), "10.0% matched as plain text")

    def test_switch_between_repaired_and_recorded(self):
        self.assertIn("As recorded", browser.text("#controls"))
        browser.click_on("label:has([value=recorded])")
        self.assertEqual([name_at(10, row) for row in (2, 3)], ["main", "blit"])
        self.assertRegex(tooltip_at(60, 3), r"^render .* Total 30.0%")
        self.assertNotIn("[truncated]", browser.text("#functions"))
        browser.click(*spot(60, 3))
        browser.press("r")
        self.assertEqual(browser.text("#zoom"), "40.0% in render")

    def test_inverted_view(self):
        browser.click_on("label:has([value=inverted])")
        self.assertEqual([name_at(39, row, True) for row in range(5)], ["all", "blit", "render", "main", "app"])
        self.assertRegex(tooltip_at(70, 1, True), r"^parse .* Total 30.0%")

    def test_table_counts_recursion_once(self):
        self.assertEqual(table()[:2], [["40.0%", "40.0%", "blit", "app"], ["30.0%", "30.0%", "parse", "app"]])
        browser.click_on("#functions th:nth-child(2)")
        self.assertEqual(table()[0], ["0%", "90.0%", "main", "app"])
        browser.click_on("#functions tbody tr")
        self.assertEqual(browser.text("#matched"), "90.0% matched")

    def test_keyboard(self):
        browser.press("ArrowUp", "ArrowUp", "ArrowUp")
        self.assertEqual(browser.text("#tooltip h2"), "render")
        browser.press("ArrowLeft", "Enter")
        self.assertEqual(browser.text("#zoom"), "30.0% in parse")
        browser.press("Backspace")
        self.assertEqual(browser.text("#zoom"), "90.0% in main")
        browser.press("Escape", "i", "ArrowDown")
        self.assertEqual((browser.text("#zoom"), browser.text("#tooltip h2")), ("", "blit"))

    def test_theme_follows_the_system_and_the_key(self):
        def look():
            return browser.evaluate("getComputedStyle(document.body).backgroundColor"), colours_at(20, 3)

        light = look()
        browser.press("t")
        dark = look()
        self.assertTrue(light[0] != dark[0] and light[1] != dark[1])
        browser.open(usual_page, scheme="dark")
        self.assertEqual(look(), dark)

    def test_follows_a_narrow_window(self):
        browser.resize(400, 900)
        browser.settle()
        self.assertLessEqual(browser.evaluate("document.documentElement.scrollWidth"), 400)
        self.assertEqual(name_at(95, 4), "filter")


class OtherPages(PageTest):
    def test_names_stay_text(self):
        stacks = [Stack("main hostile", comm="</script><b>")]
        browser.open(page_of(scene.record(stacks, name="<i>.data")))
        self.assertEqual([name_at(50, row) for row in (1, 3)], ["</script><b>", HOSTILE])
        self.assertIn(f"scene.c:1 {HOSTILE}", tooltip_at(50, 3))
        self.assertEqual(table()[0][2:], [HOSTILE, "<b>lib.so"])
        self.assertEqual(browser.text("h1"), "<i>.data")
        self.assertIn("</script><b> 7", browser.text("#thread"))
        self.assertEqual(browser.evaluate("document.querySelectorAll('img, i').length"), 0)

    def test_choice_of_event_and_thread(self):
        stacks = [Stack("main parse", 6), Stack("main render", 3, comm="pool", tid=8),
                  Stack("main blit", 2, comm="pool", tid=9), Stack("main syscall", 4, event=1)]
        browser.open(page_of(scene.record(stacks, *two_events())))

        def next_in(menu):
            browser.evaluate(f"document.getElementById('{menu}').focus()")
            browser.press("ArrowDown")
            return browser.text("#subtitle"), table()[0][:3]

        self.assertEqual(next_in("thread"), ("6 samples · 6 µs · 1 stack", ["100%", "100%", "parse"]))
        self.assertEqual(next_in("thread"), ("5 samples · 5 µs · 2 stacks", ["60.0%", "60.0%", "render"]))
        self.assertEqual(next_in("thread"), ("3 samples · 3 µs · 1 stack", ["100%", "100%", "render"]))
        self.assertEqual(next_in("event"), ("4 samples · 4 K events · 1 stack", ["100%", "100%", "syscall"]))

    def test_diff(self):
        base = scene.record([Stack("main parse", 10), Stack("main render", 8), Stack("main blit", 2)], name="old")
        new = scene.record([Stack("main parse", 10, comm="new"), Stack("main render", 30, comm="new")])
        browser.open(page_of(new, "--diff", base))
        self.assertRegex(browser.text("#title"), r"^[^/]+/old → [^/]+/perf.data$")
        self.assertEqual((tint_at(10, 2), tint_at(50, 2)[0]), ("br", "r"))
        self.assertRegex(tooltip_at(50, 2), r"^render .* Base 40.0% .* New 75.0% .* Change \+35.0%")
        self.assertEqual([(row[0], row[4]) for row in table()[:3]],
                         [("+35.0%", "render"), ("−25.0%", "parse"), ("−10.0%", "blit")])
        browser.press("a")
        self.assertIn("Change 0.0%", tooltip_at(10, 2))
        self.assertIn("Change +110.0%", tooltip_at(50, 2))
        browser.press("b")
        self.assertEqual(name_at(5, 2), "blit")

    def test_no_switch_where_nothing_was_repaired(self):
        browser.open(page_of(scene.record([Stack("main parse")])))
        self.assertNotIn("recorded", browser.text("body").partition("Why?")[2])
        self.assertIn("Inverted", browser.text("#controls"))

    def test_deep_stacks_open_past_their_trunk_and_scroll(self):
        def scroll_to(top):
            browser.evaluate(f"document.getElementById('graph').scrollTop = {top}")
            browser.settle()

        trunk = "main " + "parse " * 100
        browser.open(page_of(scene.record([Stack(trunk + "blit"), Stack(trunk + "render " * 100 + "blit")])))
        for keys in ([], ["r"], ["/", "b"]):
            browser.press(*keys)
            self.assertEqual([name_at(25, row) for row in range(3)], ["parse", "parse", "blit"], keys)
        scroll_to(0)
        self.assertEqual(name_at(75, 0, True), "blit")
        scroll_to(10 ** 6)
        self.assertEqual(name_at(50, 2), "main")

    def test_hundred_thousand_stacks_draw_no_more_than_the_pixels(self):
        many = Scene(**{f"f{digit}": Code(f"f{digit}") for digit in range(10)})
        data = many.record([Stack(" ".join(keys)) for keys in itertools.product(many.code, repeat=5)])
        page = harness.scratch() / "page.html"
        many.perfplug("flamegraph", "-i", data, "-o", page)
        browser.open(page)
        self.assertIn("100,000 stacks", browser.text("#subtitle"))
        browser.evaluate("""window.drawn = 0;
            for (const name of ["fill", "fillRect"]) {
                const draw = CanvasRenderingContext2D.prototype[name];
                CanvasRenderingContext2D.prototype[name] = function (...all) { drawn++; draw.apply(this, all); };
            }""")
        browser.press("t")
        self.assertIn(browser.evaluate("drawn"), range(1000, 3000))
        browser.press("/", *"f3")
        self.assertEqual(browser.text("#matched"), f"{100 * (1 - 0.9 ** 5):.1f}% matched")
        browser.click(*spot(12.5, 3))
        self.assertEqual([name_at(45.5, row) for row in (2, 3, 4, 5)], ["f1", "f2", "f4", "f5"])
