# SPDX-License-Identifier: MIT
"""What the flame graph's page draws and tells, and how it takes the mouse, a finger and the keys."""
import functools
import itertools
import json

import harness
import live_names
import perf_data
from flame_page import HOSTILE, LONG_NAME, USUAL_STACKS, FlamePage, PageTest, in_each_browser, page_of, scene, usual_page
from scene import Code, Scene, Stack, two_events

load_tests = in_each_browser


class Gaps(PageTest):
    def test_lost_samples_and_unsampled_time_have_shares_of_their_own(self):
        stacks = [Stack("main", 27), Stack("main malloc", 3), Stack("[unsampled]", 10, period=2000)]
        self.page.open(page_of(scene().record(stacks, perf_data.Event(is_repaired=True), lost=10)))
        self.assertEqual(self.page.words("#health summary"),
                         "90.0% of the stacks can be trusted 90.0% whole 0% mended 10.0% marked 0% not checkable "
                         "25.0% of the samples were lost 40.0% of the time is [unsampled]")
        self.assertRegex(self.page.tooltip_at(30, 2), r"^\[unsampled\] Not sampled Total 40.0%")
        self.assertRegex(self.page.text("#subtitle"), "^30 samples · 50 µs")


class Languages(PageTest):
    def test_a_key_or_a_switch_shows_the_runtimes_frames_and_keeps_the_zoom(self):
        page, path = self.page, harness.scratch() / "page.html"
        harness.perfplug("flamegraph", "-i", live_names.shop(), "-o", path)
        page.open(path)
        self.assertEqual([page.name_at(90, row) for row in (2, 3, 4)], ["serve", "render", "[libz.so]"])
        page.zoom(90, 3)
        page.press("n")
        self.assertEqual([page.name_at(50, row) for row in range(2, 8)],
                         ["[libc.so.6]", "[python]", "serve", "render", "[python]", "[libz.so]"])
        self.assertIn("100% of the stacks can be trusted", page.words("#health summary"))
        page.click_on("label:has(#native)")
        self.assertEqual(page.name_at(5, 3), "render")


class Comfort(PageTest):
    def test_short_names_keep_what_tells_them_apart(self):
        self.page.draw([Stack(f"main {shape}", count) for shape, count in (("Poly", 3), ("Sum", 2), ("Wave", 1))])
        self.page.click_on("#health summary")
        self.assertEqual(self.page.words(".culprits"), "Poly::eval Sum::eval Wave::eval")

    def test_no_regex_freezes_the_page(self):
        self.page.draw([Stack("main long"), Stack("main parse")])
        self.assertEqual(self.page.search(".*.*.*.*.*parse"), "50.0% matched")
        self.page.press("Escape")
        self.assertEqual(self.page.search("par(se"), "No such name, and no valid regex")
        self.page.press("Escape", "/", *"(.+)+!")
        self.assertIn(self.page.text("#matched"), ("Searching…", "This regex takes too long"))
        self.page.press("Escape")
        self.assertEqual(self.page.search("pa.se"), "50.0% matched")

    def test_focus_stays_on_its_row_and_shows_on_the_graph(self):
        page = self.page
        page.open(usual_page())
        page.press("Tab")
        page.on("#functions tbody tr:nth-child(3) .name", "it.focus()")
        name = page.evaluate("document.activeElement.textContent")
        for _ in range(2):
            page.press("Enter")
            self.assertEqual(page.evaluate("document.activeElement.textContent"), name)
        page.press("/", "Enter")
        self.assertEqual(page.on("#graph", "getComputedStyle(it).outlineStyle"), "solid")

    def test_letters_in_a_menu_are_no_shortcuts(self):
        self.page.open(usual_page())
        self.page.on("#thread", "it.focus()")
        self.page.press("i", "t")
        self.assertEqual(self.page.evaluate("location.hash"), "")

    def deep_page(self):
        self.page.draw([Stack("main " + "parse " * 80 + "blit"), Stack("main render", 2)], height=600)

    def test_a_click_brings_its_box_into_sight(self):
        self.deep_page()
        self.page.click_on("#functions tbody tr:nth-child(2) .name")
        self.assertEqual((self.page.on("#search", "it.value"), self.page.on("#upper", "it.scrollTop")), ("^blit$", 0))
        self.assertGreaterEqual(self.page.place("#upper")["top"], -1)

    def test_a_print_has_all_rows_at_the_papers_width(self):
        self.deep_page()
        self.page.evaluate("dispatchEvent(new Event('beforeprint'))")
        self.assertTrue(self.page.on("#upper canvas", "it.width === it.clientWidth && it.width < 700 && it.height >= 83 * 20"))


class UsualPage(PageTest):
    def setUp(self):
        super().setUp()
        self.page.open(usual_page())

    def test_loads_nothing_and_may_not(self):
        self.assertEqual(self.page.evaluate("document.querySelectorAll('[src], [href]').length"), 0)
        path = harness.scratch() / "page.html"
        path.write_text(usual_page().read_text().replace("</body>", '<script src="data:,window.isLoaded=1"></script>'))
        self.page.open(path)
        self.assertIsNone(self.page.evaluate("window.isLoaded"))
        self.page.open(usual_page())  # Firefox logs the refusal as an error

    def test_health_stands_on_top(self):
        page = self.page
        self.assertEqual(page.words("#health summary"),
                         "90.0% of the stacks can be trusted 70.0% whole 20.0% mended 10.0% marked 0% not checkable")
        self.assertLess(page.place("#health")["bottom"], page.place("#graph")["top"])
        page.click_on("#health summary")
        self.assertIn("libc.so.6: the frame pointer was overwritten malloc", page.words("#health"))

    def test_why_gives_the_remedies_of_health(self):
        health = scene().perfplug("health", "--json", "-i", scene().record(USUAL_STACKS))
        remedies = " ".join(json.loads(health.stdout)["remedies"])
        self.page.click_on("#health summary")
        self.assertEqual(self.page.words(".remedies"), remedies.replace("`", ""))
        self.assertEqual(self.page.words(".remedies code"), "perfplug record")

    def test_boxes_are_as_wide_as_their_weight(self):
        names = [self.page.name_at(percent, 3) for percent in (9, 11, 39, 41, 79, 81, 89, 91)]
        self.assertEqual(names, ["malloc", "parse", "parse", "render", "render", "script", "script", "syscall"])
        self.assertIn("Total 40.0% · 40 µs · 40 samples", self.page.tooltip_at(50, 3))
        self.assertEqual(self.page.name_at(50, 5), "")

    def test_tooltip_has_source_lines(self):
        tooltip_at = self.page.tooltip_at
        self.assertIn("Self 10.0% · 10 µs · 10 samples Hot lines 10.0% scene.c:25 Called from scene.c:10",
                      tooltip_at(20, 3))
        self.assertIn("Called from scene.c:20 token = next();", tooltip_at(20, 4))
        self.assertRegex(tooltip_at(95, 4), r"BPF .* 10.0% scene.c:42 if \(port == 22\)")

    def test_colour_tells_kinds_apart(self):
        user, jit, kernel, bpf = (self.page.tint_at(*where) for where in ((20, 3), (85, 3), (95, 3), (95, 4)))
        self.assertEqual((user, jit, kernel, bpf), ("rb", "gr", "br", "bg"))
        self.assertEqual(self.page.words("#legend"), "User Kernel JIT BPF Inferred from the code Stack cut off")

    def test_inferred_part_is_hatched_and_markers_stand_out(self):
        page = self.page
        self.assertEqual(len(page.colours_at(57, 3, 12)), 1)
        self.assertGreater(len(page.colours_at(61, 3, 12)), 1)
        self.assertIn("Inferred 50.0% of this box: a frameless function hid its caller", page.tooltip_at(50, 3))
        self.assertEqual(page.tint_at(5, 2), "rg")
        self.assertRegex(page.tooltip_at(5, 2), r"^\[truncated\] .* the frame pointer was overwritten")

    def test_zoom(self):
        page = self.page
        page.zoom(50, 3)
        self.assertEqual(page.text("#zoom"), "40.0% in render")
        self.assertEqual([page.name_at(1, row) for row in range(5)], ["all", "app", "main", "render", "blit"])
        self.assertCountEqual(page.functions(), ["blit", "render", "main"])
        page.zoom(1, 2)
        self.assertEqual(page.text("#zoom"), "90.0% in main")
        page.click_on("#reset")
        self.assertEqual(page.name_at(1, 3), "malloc")

    def test_zoom_gives_shares_of_the_zoomed_frame_and_of_all(self):
        self.page.zoom(20, 3)
        self.assertIn("Total 20.0% · 20 µs · 20 samples 66.7% of parse", self.page.tooltip_at(20, 4))
        self.page.zoom(20, 2)
        self.assertEqual(self.page.table("Function", "Self", "Self here")[0], ("blit", "40.0%", "44.4%"))

    def test_search_counts_each_stack_once(self):
        page = self.page
        self.assertEqual(page.search("^(pars|b.it)"), "70.0% matched")
        self.assertEqual((page.tint_at(20, 3), page.tint_at(50, 3)), ("rg", "rb"))
        self.assertEqual(page.functions(), ["blit", "parse"])
        page.zoom(50, 3)
        self.assertEqual(page.text("#matched"), "70.0% matched, 100% here")
        page.press("Escape")
        self.assertEqual(page.text("#matched"), "")

    def test_as_recorded_has_perfs_stacks_and_their_verdict(self):
        page = self.page
        page.switch_to("recorded")
        self.assertEqual([page.name_at(10, row) for row in (2, 3)], ["main", "blit"])
        self.assertNotIn("[truncated]", page.functions())
        self.assertEqual(page.words("#health summary"), "70.0% of the recorded stacks can be trusted "
                         "70.0% whole 20.0% wrong 10.0% broken 0% not checkable")

    def test_as_recorded_marks_the_frames_that_repair_drops(self):
        page = self.page
        page.switch_to("recorded")  # render is from 50 to 80, and malloc has a third of it
        self.assertRegex(page.tooltip_at(60, 3),
                         r"^render .* Total 30.0% .* Dropped 33.3% of this box: the frame pointer was overwritten")
        self.assertNotIn("Dropped", page.tooltip_at(75, 4))
        self.assertEqual(len(page.colours_at(67, 3, 12)), 1)
        self.assertGreater(len(page.colours_at(71, 3, 12)), 1)
        self.assertIn("Dropped by repair", page.text("#legend"))

    def test_inverted_view(self):
        page = self.page
        page.switch_to("inverted")
        self.assertEqual([page.name_at(39, row, "lower") for row in range(5)], ["all", "blit", "render", "main", "app"])
        self.assertRegex(page.tooltip_at(70, 1, "lower"), r"^parse .* Total 30.0%")

    def test_table_counts_recursion_once(self):
        page = self.page
        self.assertEqual(page.table("Self", "Total", "Function", "Module")[:2],
                         [("40.0%", "40.0%", "blit", "app"), ("30.0%", "30.0%", "parse", "app")])
        page.sort_by("Total")
        self.assertEqual(page.table("Self", "Total", "Function")[0], ("0%", "90.0%", "main"))
        page.click_on("#functions tbody tr")
        self.assertEqual(page.text("#matched"), "90.0% matched")

    def test_keyboard(self):
        page = self.page
        page.press("ArrowUp", "ArrowUp", "ArrowUp")
        self.assertEqual(page.text("#tooltip h2"), "render")
        page.press("ArrowLeft", "Enter")
        self.assertEqual(page.text("#zoom"), "30.0% in parse")
        page.press("Backspace")
        self.assertEqual(page.text("#zoom"), "90.0% in main")
        page.press("Escape", "i", "ArrowDown")
        self.assertEqual((page.text("#zoom"), page.text("#tooltip h2")), ("", "blit"))

    def test_question_mark_lists_the_keys(self):
        page = self.page
        self.assertEqual(page.text("#help"), "")
        page.press("?")
        self.assertRegex(page.words("#help"), "Backspace zoom out .* r stacks as recorded")
        self.assertNotIn("amounts", page.text("#help"))
        page.press("?")
        self.assertEqual(page.text("#help"), "")
        page.click_on("#keys")
        self.assertIn("zoom out", page.text("#help"))
        page.press("Escape")
        self.assertEqual(page.text("#help"), "")

    def test_first_tap_gives_details_and_the_second_zooms(self):
        page = self.page
        page.tap(*page.spot(50, 3))
        self.assertRegex(page.words("#tooltip"), r"^render .* Total 40.0%")
        self.assertEqual(page.text("#zoom"), "")
        page.tap(*page.spot(50, 3))
        self.assertEqual(page.text("#zoom"), "40.0% in render")
        page.tap(*page.spot(50, 4))
        page.tap(*page.middle("#tooltip .actions button:last-child"))
        self.assertEqual((page.text("#zoom"), page.name_at(50, 1, "lower")), ("40.0% in blit", "render"))

    def test_theme_follows_the_system_and_the_key(self):
        def look(page):
            return page.evaluate("getComputedStyle(document.body).backgroundColor"), page.colours_at(20, 3)

        light = look(self.page)
        self.page.press("t")
        dark = look(self.page)
        self.assertTrue(light[0] != dark[0] and light[1] != dark[1])
        with self.launcher(dark=True) as connection:
            other = FlamePage(connection)
            other.open(usual_page())
            self.assertEqual(look(other), dark)

    def test_follows_a_narrow_window(self):
        self.page.resize(400, 900)
        self.page.settle()
        self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), 400)
        self.assertEqual(self.page.name_at(95, 4), "filter")


class Names(PageTest):
    def test_names_stay_text(self):
        page = self.page
        stacks = [Stack("main reversing hostile", comm="</script><b>")]
        page.open(page_of(scene().record(stacks, name="<i>.data")))
        self.assertEqual([page.name_at(50, row) for row in (1, 3, 4)], ["</script><b>", "a\\u202eb", HOSTILE])
        self.assertIn(f"scene.c:1 {HOSTILE}", page.tooltip_at(50, 4))
        self.assertEqual(page.table("Function", "Module")[0], (HOSTILE, "<b>lib.so"))
        self.assertEqual(page.text("h1"), "<i>.data")
        self.assertIn("</script><b> 7", page.on("#thread", "it.textContent"))
        self.assertEqual(page.evaluate("document.querySelectorAll('img, i').length"), 0)

    def test_frame_without_a_name_shows_its_binary(self):
        self.page.draw([Stack("main unnamed")])
        self.assertEqual((self.page.name_at(50, 3), self.page.functions()[0]), ("[libfoo.so]", "[libfoo.so]"))

    def test_long_name_is_readable_in_the_table_and_whole_on_hover(self):
        page = self.page
        page.draw([Stack("main long")])
        self.assertEqual(page.functions()[0], "store::Index<…>::insert<…>")
        self.assertTrue(page.on("#functions .name", "[...it.children].every(part => part.scrollWidth <= part.clientWidth)"))
        page.move(*page.middle("#functions .name"))
        self.assertEqual(page.text("#tooltip h2"), LONG_NAME)
        self.assertTrue(page.on("#tooltip h2", "it.scrollHeight <= it.clientHeight"))

    def test_search_finds_a_name_as_it_is_shown(self):
        self.page.draw([Stack("main malloc", 1), Stack("main call", 2), Stack("main compare", 10),
                        Stack("main unnamed", 3), Stack("main long", 4)])
        for query, share in {"[truncated]": "5.0%", "[trunc": "5.0%", "operator()": "10.0%", "[libfoo.so]": "15.0%",
                             "Index<…>::insert": "20.0%", "[missing]": "0%", "app": "0%", "::op.*<$": "50.0%"}.items():
            self.assertEqual(self.page.search(query), f"{share} matched", query)
            self.page.press("Escape")


class Controls(PageTest):
    def test_keys_work_after_each_menu_and_button(self):
        page = self.page
        path = page_of(scene().record([*USUAL_STACKS, Stack("main parse", event=1)], *two_events()))
        uses = [(page.choose, "#thread", "app"), (page.choose, "#event", "page-faults"), (page.switch_to, "recorded"),
                (page.click_on, "#theme"), (page.click_on, "#health summary"), (page.sort_by, "Total"),
                (page.click_on, "#functions .name"), (page.click_on, "#strip")]
        for use, *what in uses:
            with self.subTest(what):
                page.open(path)
                use(*what)
                page.press("ArrowUp", "ArrowUp", "Enter")
                self.assertRegex(page.text("#zoom"), "% in main$")
                page.press("i")
                self.assertTrue(page.on("[value=inverted]", "it.checked"))

    def test_control_reached_with_tab_keeps_its_arrows(self):
        page = self.page
        page.open(usual_page())
        page.press("Tab", "Tab", "Tab", "Tab", "ArrowLeft")
        self.assertTrue(page.on("[value=recorded]", "it.checked"))
        page.press("r")
        self.assertTrue(page.on("[value=repaired]", "it.checked"))

    def test_no_switch_where_nothing_was_repaired(self):
        self.page.draw([Stack("main parse")])
        self.assertNotIn("recorded", self.page.text("#controls"))
        self.assertIn("Inverted", self.page.text("#controls"))

    def test_every_cause_can_be_reached(self):
        page = self.page
        page.draw([Stack(f"main spoiler{n}", 30 - n) for n in range(30)])
        page.click_on("#health summary")
        self.assertEqual(page.evaluate("[...document.querySelectorAll('.culprits')].map(each => each.textContent)"),
                         [f"spoiler{n}" for n in range(30)])
        page.click_on("#health tr:last-child button")
        self.assertEqual(page.functions(), ["spoiler29"])


class LargeGraphs(PageTest):
    TRUNK = "main " + "parse " * 100
    DEEP = [Stack(TRUNK + "blit"), Stack(TRUNK + "render " * 100 + "blit")]

    def scroll_to(self, top):
        self.page.on("#upper", f"it.scrollTop = {top}")
        self.page.settle()

    def test_deep_stacks_open_past_their_trunk_and_scroll(self):
        page = self.page
        page.draw(self.DEEP)
        for keys in ([], ["t"], ["/", "b"]):
            page.press(*keys)
            self.assertEqual([page.name_at(25, row) for row in range(3)], ["parse", "parse", "blit"], keys)
        self.scroll_to(0)
        x, top = page.spot(75, 0)[0], page.place("#upper")["top"]
        page.move(x, top + 10)
        self.assertEqual(page.text("#tooltip h2"), "blit")
        self.scroll_to(10 ** 6)
        self.assertEqual(page.name_at(50, 2), "main")

    def test_roots_are_in_the_window_whatever_stands_above_them(self):
        diff = page_of(scene().record(self.DEEP), "--diff", scene().record([Stack("blit")]))
        for width in (600, 1200):
            self.page.open(diff, width=width)
            self.assertIn("same --call-graph", self.page.text("#notices"))
            self.assertLessEqual(self.page.place("#graph")["bottom"], 900)

    def test_zoomed_frame_stays_in_view(self):
        page = self.page
        page.draw(self.DEEP, height=500)
        for where, name in (((75, 7), "render"), ((25, 2), "blit")):
            page.zoom(*where)
            self.assertEqual(page.text("#zoom"), f"50.0% in {name}")
            page.move(1, 1)
            page.press("ArrowLeft")  # outlines the zoomed box, which has no neighbour
            page.move(*page.middle("#upper .outline"))
            self.assertEqual(page.text("#tooltip h2"), name)
            page.click_on("#reset")

    def test_hundred_thousand_stacks_are_small_and_draw_no_more_than_the_pixels(self):
        page = self.page
        path = page_of_many_stacks()
        self.assertLess(path.stat().st_size, 400_000)
        page.open(path)
        self.assertIn("100,000 stacks", page.text("#subtitle"))
        page.evaluate("""(() => {
            window.drawn = 0;
            for (const name of ["fill", "fillRect"]) {
                const draw = CanvasRenderingContext2D.prototype[name];
                CanvasRenderingContext2D.prototype[name] = function (...all) { drawn++; draw.apply(this, all); };
            }
        })()""")
        page.press("t")
        self.assertIn(page.evaluate("drawn"), range(1000, 3000))
        self.assertEqual(page.search("f3"), f"{100 * (1 - 0.9 ** 5):.1f}% matched")
        page.zoom(12.5, 3)
        self.assertEqual([page.name_at(45.5, row) for row in (2, 3, 4, 5)], ["f1", "f2", "f4", "f5"])

    def test_names_too_many_to_stay_plain(self):
        many = Scene(**{f"f{n}": Code(f"f{n}_" + "é" * 100) for n in range(1000)})
        path = harness.scratch() / "page.html"
        many.perfplug("flamegraph", "-i", many.record([Stack(key, 1 + (key == "f7")) for key in many.code]), "-o", path)
        self.assertNotIn("f7_", path.read_text())
        self.page.open(path)
        self.assertEqual(self.page.functions()[0], "f7_" + "é" * 100)
        self.page.click_on("#more")
        self.assertEqual(len(self.page.functions()), 250)


@functools.cache
def page_of_many_stacks():
    many = Scene(**{f"f{digit}": Code(f"f{digit}") for digit in range(10)})
    data = many.record([Stack(" ".join(keys)) for keys in itertools.product(many.code, repeat=5)])
    path = harness.scratch() / "page.html"
    many.perfplug("flamegraph", "-i", data, "-o", path)
    return path
