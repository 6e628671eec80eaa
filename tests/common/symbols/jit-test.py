# SPDX-License-Identifier: MIT
"""Names of code that a process generated."""
import os
import pathlib
import re
import unittest

from code_samples import (BASE, PID, frame_names, names, offsets_of, perf_script, program, recording_in, saved, script,
                          symbols, tree)
from harness import SOURCE, build, need, record, run, scratch
from perf_data import USER, Recording

FEATURE_JIT_NAMES = 250
PROGRAM = "function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s }" \
          "for (let i = 0; i < 300; i++) hot(300000)"


def with_maps(made, texts):
    """`texts` are by pid."""
    root = scratch()
    (root / "tmp").mkdir()
    for pid, text in texts.items():
        (root / f"tmp/perf-{pid}.map").write_bytes(text.encode())
    return script(saved(made), "--symfs", root, "-F", "ip,sym")


def with_map(text, offsets, memory="//anon"):
    made = Recording()
    made.mmap(PID, BASE, 0x1000, memory)
    for offset in offsets:
        made.sample(PID, [USER, BASE + offset])
    return with_maps(made, {PID: text})


# Code, and a unit whose one attribute leads to the lines.
JITTED_UNIT = """
.text; .type f, @function; f: .skip 0x100; .size f, 0x100
.section .debug_abbrev; .byte 1, 0x11, 1, 0x10, 6, 0, 0, 0
.section .debug_info; .long 13; .short 2; .long 0; .byte 8, 1; .long 0; .byte 0
"""


class Jit(unittest.TestCase):
    def test_map_as_people_save_it(self):
        done = with_map(f"0x{BASE + 32:X}  10 second one \r\n\r\n {BASE:x} 0x10\tf\r\nbroken", [0, 16, 32])
        self.assertEqual(frame_names(done.stdout), ["f", "[unknown]", "second one"])
        self.assertIn("skipped 1 line", done.stderr)

    def test_lines_that_end_in_a_carriage_return_alone(self):
        self.assertEqual(frame_names(with_map(f"{BASE:x} 10 f\r{BASE + 16:x} 10 g\r", [0, 16]).stdout), ["f", "g"])

    def test_an_empty_map_is_reported(self):
        self.assertIn(f"perf-{PID}.map: is empty", with_map("", [0]).stderr)

    def test_the_last_line_for_an_address_wins(self):
        self.assertEqual(frame_names(with_map(f"{BASE:x} 20 old\n{BASE:x} 10 new\n", [8]).stdout), ["new"])

    def test_code_in_shared_memory(self):
        for memory in ("/memfd:doublemapper (deleted)", "/dev/shm/code (deleted)", "/dev/zero (deleted)",
                       "[anon:dalvik-jit-code-cache]"):
            self.assertEqual(frame_names(with_map(f"{BASE:x} 10 f\n", [8], memory).stdout), ["f"], memory)

    def test_a_child_has_its_own_names_and_then_its_ancestors(self):
        made = Recording()
        made.mmap(PID, BASE, 0x1000, "//anon")
        made.fork(PID + 1, PID)
        made.fork(PID + 2, PID + 1)
        made.fork(PID + 3, PID)
        made.comm(PID + 3, "other", is_exec=True)
        made.mmap(PID + 3, BASE, 0x1000, "//anon")
        for pid in range(PID, PID + 4):
            made.sample(pid, [USER, BASE + 8, BASE + 24])
        done = with_maps(made, {PID: f"{BASE:x} 10 f\n{BASE + 16:x} 10 g\n", PID + 2: f"{BASE + 16:x} 10 own\n"})
        self.assertEqual(frame_names(done.stdout), ["f", "g", "f", "g", "f", "own", "[unknown]", "[unknown]"])
        self.assertEqual(re.findall(r"perf-(\d+)\.map", done.stderr), [str(PID + 3)])

    def test_names_come_from_sixteen_generations_with_the_oldest(self):
        made = Recording()
        made.mmap(PID, BASE, 0x1000, "//anon")
        for generation in range(1, 17):
            made.fork(PID + generation, PID + generation - 1)
        made.sample(PID + 16, [USER, BASE + 8, BASE + 24, BASE + 40])
        done = with_maps(made, {PID + number: f"{BASE + 16 * number:x} 10 f{number}\n" for number in range(3)})
        self.assertEqual(frame_names(done.stdout), ["f0", "[unknown]", "f2"])

    def test_the_map_in_a_recording_comes_before_any_file(self):
        made = Recording()
        made.mmap(PID, BASE, 0x1000, "//anon")
        made.sample(PID, [USER, BASE + 8])
        strings = "perfplug jit names 1", f"/tmp/perf-{PID}.map", f"{BASE:x} 10 kept\n"
        made.features[FEATURE_JIT_NAMES] = made.pack("I", len(strings)) + b"".join(map(made.string, strings))
        self.assertEqual(frame_names(with_maps(made, {PID: f"{BASE:x} 10 later\n"}).stdout), ["kept"])

    def assert_hot_frames_as_perf(self, data, folder):
        ours, theirs = ([name for name in names(data, tool=tool, cwd=folder) if re.search(r"\bhot\b", name)]
                        for tool in (script, perf_script))
        self.assertTrue(theirs)
        self.assertEqual(ours, theirs)

    def test_node_map(self):
        need("node")
        folder = scratch()
        data = record(folder / "perf.data", "-N", "-g", "node", "--perf-basic-prof", "-e", PROGRAM, cwd=folder)
        for path in set(re.findall(r"/tmp/perf-\d+\.map", script(data, "-F", "ip,dso").stdout)):
            self.addCleanup(pathlib.Path(path).unlink)
        self.assert_hot_frames_as_perf(data, folder)

    def test_lines_in_the_shape_of_perf_inject(self):
        need("addr2line")
        source = scratch() / "jitted.s"
        source.write_text((SOURCE / "tests/fuzz/seeds/jit-lines/lines.s").read_text() + JITTED_UNIT)
        library = build(source.with_suffix(".so"), "-shared", "-nostdlib", "-Wl,-Ttext=0x1000", source)
        addresses = range(0x1040, 0x104a)
        wanted = run("addr2line", "-e", library, *map(hex, addresses)).stdout.split()
        self.assertEqual(wanted, ["a.js:10"] * 2 + ["a.js:12"] * 8)
        text = script(recording_in(library, addresses), "-G", "-F", "ip,srcline").stdout
        self.assertEqual(re.findall(r"\S+:\d+", text), wanted)

    def test_the_generation_that_perf_inject_makes_up_is_no_change(self):
        path = tree({"jitted-7-1.so": program("app.c")}) / "jitted-7-1.so"
        made = Recording()
        made.mmap(PID, BASE, path.stat().st_size, str(path), inode=path.stat().st_ino, generation=1)
        made.sample(PID, [USER, BASE + offsets_of(path, [symbols(path)["main"][0]])[0]])
        done = script(saved(made), "-F", "ip,sym", "--no-inline")
        self.assertEqual((frame_names(done.stdout), done.stderr), (["main"], ""))

    def test_files_that_perf_inject_made(self):
        need("node")
        folder = scratch()
        data = record(folder / "perf.data", "-N", "-g", "-k", "mono", "node", "--perf-prof", "-e", PROGRAM, cwd=folder)
        run("perf", "inject", "--jit", "-i", data, "-o", folder / "jit.data", cwd=folder)
        self.assertTrue(any(name.startswith("jitted-") for name in os.listdir(folder)))
        self.assert_hot_frames_as_perf(folder / "jit.data", folder)
        text = script(folder / "jit.data", "-G", "-F", "ip,sym,srcline").stdout
        self.assertIn("[eval]:1", set(re.findall(r"hot .*\n  (\S+)\n", text)))
