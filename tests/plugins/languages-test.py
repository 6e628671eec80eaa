# SPDX-License-Identifier: MIT
"""How report, annotate and flamegraph show a language's own functions."""
import json
import os
import unittest

from harness import need, perfplug, record, scratch
from live_names import Function, LiveRecording, shop
from perf_data import USER, Recording


def report(path, *options):
    return json.loads(perfplug("report", "--json", "-i", path, *options).stdout)


def rows(path, *options):
    return {(row["binary"], row["function"]): (row["self"], row["total"]) for row in report(path, *options)["rows"]}


def mapped(*names):
    """A recording by perf, with one sample in each of a perf map's names."""
    folder, made = scratch(), Recording()
    (folder / "tmp").mkdir()
    (folder / "tmp/perf-7.map").write_text("".join(f"{n + 1}000 100 {name}\n" for n, name in enumerate(names)))
    made.mmap(7, 0x1000, 0x10000, "//anon")
    for n in range(len(names)):
        made.sample(7, [USER, (n + 1 << 12) + 0x80])
    made.write(folder / "perf.data")
    return folder / "perf.data", "--symfs", folder, "--no-plugin", "callchain"


class Report(unittest.TestCase):
    def test_the_runtime_counts_for_its_caller_and_other_libraries_stay(self):
        self.assertEqual(rows(shop()), {
            ("/srv/shop.py", "Cart.price"): (50, 50), ("/lib/libz.so", "[libz.so]"): (30, 30),
            ("/srv/shop.py", "serve"): (0, 80), ("/srv/page.py", "render"): (0, 30),
            ("/bin/python", "[python]"): (20, 20), ("/lib/libc.so.6", "[libc.so.6]"): (0, 20)})
        self.assertIn("--native shows them", perfplug("report", "-i", shop()).stdout)

    def test_native_shows_it(self):
        found = rows(shop(), "--native")
        self.assertEqual([found["/srv/shop.py", "Cart.price"], found["/bin/python", "[python]"], found["[cpython]", "stub"]],
                         [(30, 50), (40, 100), (0, 20)])

    def test_callers_of_a_function_and_of_a_folded_one(self):
        for name, callers in ("price", ["Cart.price", "serve"]), ("stub", ["stub", "[python]", "[libc.so.6]"]):
            self.assertEqual([row["function"] for row in report(shop(), "--callers", name)["callers"]], callers)

    def test_an_inlined_functions_self_is_not_its_callers_too(self):
        for tree in "--callers", "--callees":
            self.assertEqual(report(shop(), tree, "serve")[tree[2:]][0]["self"], 0)
        self.assertEqual([line["self"] for line in json.loads(perfplug("annotate", "--json", "serve", "-i", shop()).stdout)["files"][0]["lines"]], [0])

    def test_scripts_keep_their_functions_of_one_name_apart(self):
        made = LiveRecording()
        for script in "/a.py", "/b.py":
            made.stack("/bin/python", Function("<module>", script, 1))
        self.assertEqual(rows(made.saved()), {("/a.py", "<module>"): (1, 1), ("/b.py", "<module>"): (1, 1)})

    def test_a_perf_maps_names_become_those_that_people_type(self):
        recording = mapped("JS:~scan /my app/a.js:3:14", "JS:^scan /my app/a.js:3:14", "JS:*'scan /my app/a.js:3:14",
                           "LazyCompile:*get size node:fs:1:2", "JS:~ /b.js:1:1", "py::Shop.render:/c.py",
                           "int java.util.regex.Pattern.compile(java.lang.String, int)",
                           "Ljava/util/regex/Pattern;compile(I)I")
        self.assertEqual(rows(*recording), {
            ("/my app/a.js", "scan"): (3, 3), ("node:fs", "get size"): (1, 1), ("/b.js", "(anonymous:1)"): (1, 1),
            ("/c.py", "Shop.render"): (1, 1), ("[java]", "java.util.regex.Pattern.compile"): (2, 2)})
        for name, samples in ("scan", 3), ("JS:^scan /my app/a.js:3:14", 3), ("java.util.regex.Pattern.compile", 2):
            self.assertEqual(report(*recording, "--callers", name)["callers"][0]["total"], samples)
        self.assertIn("JS:^scan /my app/a.js:3:14", perfplug("script", "-i", *recording).stdout)

    def test_an_interpreter_that_shows_only_its_c_frames_is_said_so(self):
        need("perl")
        path = record(scratch() / "perf.data", "-N", "--call-graph", "dwarf", "perl", "-e", "$x += $_ for 1..3e6")
        self.assertEqual(report(path)["unseen_languages"], ["Perl"])
        self.assertRegex(perfplug("report", "-i", path).stdout, r"of native stacks trusted.*\nPerl: only the interpreter's")
        perfplug("repair", "-i", path, "-o", sent := path.with_name("sent.data"))
        self.assertEqual(report(sent, "--symfs", scratch())["unseen_languages"], ["Perl"])

    def test_a_file_picks_one_of_several_functions_of_one_name(self):
        made = LiveRecording()
        for script, count in ("/a/base.py", 1), ("/a/django.py", 2):
            made.stack("/bin/python", Function("render", script, 1), count=count)
        for name, wanted in ("render", ("(2 files)", 3)), ("render@base.py", ("/a/base.py", 1)):
            root = report(made.saved(), "--callers", name)["callers"][0]
            self.assertEqual((root["binary"], root["total"]), wanted)

    def test_nameless_functions_are_paired_by_line_unless_those_moved(self):
        def recording(*counts, first_line):
            made = LiveRecording()
            for line, count in enumerate(counts, first_line):
                made.stack("/bin/node", Function(f"(anonymous:{line})", "/a.js", line), count=count)
            return made.saved()

        gate = "report", "--threshold", 2, "--diff", recording(100, 900, first_line=5), "-i"
        self.assertIn("(anonymous:5) grew", perfplug(*gate, recording(900, 100, first_line=5), status=1).stderr)
        for first_line in 4, 6:
            perfplug(*gate, recording(100, 900, first_line=first_line))


class Annotate(unittest.TestCase):
    def setUp(self):
        self.script = scratch() / "shop.py"
        self.script.write_text("def serve():\n    price()\n\ndef price():\n    one()\n    two()\n")
        self.recording = shop(str(self.script))

    def test_the_hottest_function_has_its_scripts_lines(self):
        done = perfplug("annotate", "--json", "-i", self.recording)
        self.assertEqual([(line["line"], line["self"], line["text"]) for line in json.loads(done.stdout)["files"][0]["lines"]],
                         [(4, 0, "def price():"), (5, 30, "    one()"), (6, 20, "    two()")])
        self.assertNotIn("newer", done.stderr)

    def test_a_built_in_function_is_not_taken_for_the_hottest(self):
        made, serve = LiveRecording(), Function("serve", str(self.script), 2)
        made.stack("/bin/ruby", serve, Function("Integer#times"), count=9)
        made.stack("/bin/ruby", serve)
        self.assertEqual(json.loads(perfplug("annotate", "--json", "-i", made.saved()).stdout)["function"], "serve")

    def test_a_script_that_has_changed_since_gets_a_warning(self):
        os.utime(self.recording, (1e9, 1e9))
        self.assertIn("is newer than its binary or recording", perfplug("annotate", "-i", self.recording).stderr)
        copy = self.script.rename(scratch() / self.script.name)
        self.assertRegex(perfplug("annotate", "-i", self.recording, "--source-dir", copy.parent).stderr, "shop.py is newer")


class Picture(unittest.TestCase):
    def test_it_has_one_base(self):
        self.assertIn("one --diff", perfplug("flamegraph", "-i", shop(), "--diff", shop(), "--diff", shop(), status=2).stderr)

    def test_it_has_the_runtimes_frames_only_with_native(self):
        for options, has_stub in ((), False), (("--native",), True):
            picture = perfplug("flamegraph", "--format", "svg", "-i", shop(), *options).stdout
            self.assertEqual(("Cart.price" in picture, ">stub" in picture), (True, has_stub))
