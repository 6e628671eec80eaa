# SPDX-License-Identifier: MIT
"""`perfplug annotate`, against perf, addr2line and objdump."""
import collections
import os
import re
import shutil
import unittest

import harness
import hot_program
from code_samples import recording_in, symbols
from harness import perfplug, run
from hot_program import SOURCE, as_json


def places_in(program, addresses):
    """{address: [(function, line)]}, innermost first."""
    text = run("addr2line", "-afie", program, *map(hex, addresses)).stdout
    return {int(address, 16): [(name, int(line)) for name, line in re.findall(r"(.*)\n.*:(\d+).*\n", rest)]
            for address, rest in re.findall(r"0x(\w+)\n((?:(?!0x).*\n)*)", text)}


def lines_by_addr2line(data, function):
    """Self and total samples by line. perf gives the chains of a repaired file."""
    text = run("perf", "script", "-i", data, "-F", "ip,sym,symoff", "--no-inline").stdout
    starts = symbols(hot_program.program())
    chains = [[starts[name][0] + int(offset, 16) - (depth > 0) if name in starts else 0
               for depth, (name, offset) in enumerate(re.findall(r"(?m)^\s*\w+ (\S+?)(?:\+(0x\w+))?$", sample))]
              for sample in text.strip().split("\n\n")]
    places = places_in(hot_program.program(), {address for chain in chains for address in chain})
    own, total = collections.Counter(), collections.Counter()
    for chain in chains:
        own.update(line for name, line in places[chain[0]] if name == function)
        total.update({line for address in chain for name, line in places[address] if name == function})
    return own, total


def sampled(rows, key, measure):
    assert len({row[key] for row in rows}) == len(rows), rows
    return {row[key]: row[measure] for row in rows if row[measure]}


class Recorded(unittest.TestCase):
    def test_lines_are_addr2lines(self):
        data = hot_program.repaired("dwarf,1024")
        for function in ("parse", "mix", "descend", "hash"):
            with self.subTest(function):
                own, total = lines_by_addr2line(data, function)
                self.assertTrue(own)
                [file] = as_json("annotate", function, "-i", data)["files"]
                self.assertEqual(sampled(file["lines"], "line", "self_samples"), own)
                self.assertEqual(sampled(file["lines"], "line", "total_samples"), total)

    def test_instructions_are_perf_annotates(self):
        text = run("perf", "annotate", "-i", hot_program.repaired(), "--stdio", "-n", "-s", "parse").stdout
        theirs = {"0x" + address: int(samples) for samples, address in re.findall(r"(?m)^ +(\d+) +: +([0-9a-f]+): ", text)}
        [code] = as_json("annotate", "parse", "--disassemble", "-i", hot_program.repaired())["code"]
        self.assertEqual({row["address"]: row["self_samples"] for row in code["instructions"]}, theirs)
        [call] = [row for row in code["instructions"] if row["total"] > row["self"]]
        self.assertRegex(call["text"], r"^call 0x\w+ <hash>$")

    def test_it_agrees_with_report_and_takes_the_hottest_by_default(self):
        hottest = as_json("report", "-i", hot_program.recording())["rows"][0]
        listing = as_json("annotate", "-i", hot_program.recording())
        for key in ("function", "self", "total"):
            self.assertEqual(listing[key], hottest[key])

    def test_the_whole_function_is_shown(self):
        source = SOURCE.read_text().splitlines()
        for function, first, last in (("parse", 16, 23), ("mix", 7, 10)):
            text = perfplug("annotate", function, "-i", hot_program.recording()).stdout
            self.assertEqual(re.findall(r"(?m)^[ <.%\d]* (\d+)  (.*)$", text),
                             [(str(number), source[number - 1]) for number in range(first, last + 1)])


class Placed(unittest.TestCase):
    """One sample at the start of a function."""

    def setUp(self):
        self.folder = harness.scratch()
        self.source = self.folder / "src/hot.c"
        self.source.parent.mkdir()
        shutil.copyfile(SOURCE, self.source)

    def annotate(self, *arguments, flags=(), places=("hash",), change=lambda: None, compiler="gcc", **options):
        program = harness.build(self.folder / "app", self.source, *flags, compiler=compiler)
        data = recording_in(program, places)
        change()
        return perfplug("annotate", "-i", data, "--no-plugin", "callchain", *arguments, **options)

    def test_without_the_source(self):
        done = self.annotate(change=self.source.unlink)
        self.assertRegex(done.stdout, r"100% +100% +1[23] +hot.c:1[23]\n")
        self.assertIn(f"{self.source} was not found; --source-dir", done.stderr)

    def test_source_that_moved_and_was_saved_on_windows(self):
        def move():
            (self.folder / "copy/src").mkdir(parents=True)
            (self.folder / "copy/hot.c").write_text("another file\n" * 50)
            (self.folder / "copy/src/hot.c").write_bytes(b"\xef\xbb\xbf" + SOURCE.read_bytes().replace(b"\n", b"\r\n"))
            self.source.unlink()

        wanted = self.annotate().stdout
        self.assertEqual(self.annotate("--source-dir", self.folder / "copy", change=move).stdout, wanted)

    def test_source_that_changed(self):
        self.assertIn("newer than its binary", self.annotate(change=lambda: os.utime(self.source, (2**32, 2**32))).stderr)
        done = self.annotate(change=lambda: self.source.write_text("short\n"))
        self.assertIn("shorter than the file that was compiled", done.stderr)
        self.assertIn("hot.c:1", done.stdout)

    def test_only_a_copy_with_dwarfs_md5_is_shown(self):
        def edit():
            for folder, text in ("wrong", b"// new\n" + SOURCE.read_bytes()), ("right", SOURCE.read_bytes().replace(b"\n", b"\r\n")):
                (self.folder / folder).mkdir(exist_ok=True)
                (self.folder / folder / "hot.c").write_bytes(text)
            self.source.unlink()

        def annotate(*folders):
            shutil.copyfile(SOURCE, self.source)
            return self.annotate(*(f"--source-dir={self.folder / folder}" for folder in folders), change=edit,
                                 flags=["-gdwarf-5", "-O0"], compiler="clang")

        done = annotate("wrong")
        self.assertIn("wrong/hot.c is not the file that was compiled", done.stderr)
        self.assertNotIn("hash(", done.stdout)
        done = annotate("wrong", "right")
        self.assertEqual(("hash(" in done.stdout, "warning" in done.stderr), (True, False))

    def test_a_fifo_for_a_source_hangs_nothing(self):
        self.assertIn("not found", self.annotate(change=lambda: (self.source.unlink(), os.mkfifo(self.source))).stderr)

    def test_without_debug_information(self):
        done = self.annotate(flags=["-g0"])
        self.assertIn("build it with -g", done.stderr)
        self.assertRegex(done.stdout, r"(?s)100% +100% +\w+ +\w+.*ret")

    def test_without_the_binary(self):
        done = self.annotate(change=(self.folder / "app").unlink)
        self.assertIn("--symfs", done.stderr)
        self.assertRegex(done.stdout, r"100% +100% +\w+ +\+0x")

    def test_stored_lines_get_no_text_that_their_binary_cannot_vouch_for(self):
        program, sent = harness.build(self.folder / "app", self.source), self.folder / "sent.data"
        perfplug("repair", "-i", recording_in(program, ["hash"]), "-o", sent)
        program.unlink()
        self.source.write_text("// new\n" + SOURCE.read_text())
        os.utime(self.source, (1e9, 1e9))
        done = perfplug("annotate", "hash", "-i", sent)
        self.assertRegex(done.stdout, r"100% +100% +1[23] +hot.c:1[23]\n")
        self.assertIn(f"can't be checked without the recorded {program}", done.stderr)
        done = perfplug("annotate", "hash", "-i", sent, "--source-dir", self.source.parent)
        self.assertIn("hash(", done.stdout)
        self.assertIn("lines may have moved", done.stderr)

    def test_cold_stretches_are_folded(self):
        self.source.write_text("volatile int v;\nvoid hash(void) {\n" + "    ++v;\n" * 100 + "}\nint main(void) {}\n")
        self.assertRegex(self.annotate("--context", "2").stdout, r"\.\.\.  \(9[89] lines without samples\)\n$")
        self.assertIn("103  }", self.annotate("--context", "200").stdout)

    def test_local_shares(self):
        places = "hash", "main", "main", "main"
        self.assertRegex(self.annotate("hash", places=places).stdout, r"25.0% +25.0% +1[23] ")
        self.assertRegex(self.annotate("hash", "--percent-type", "local", places=places).stdout, r"100% +100% +1[23] ")

    def test_mistakes(self):
        self.assertIn("the nearest are hash", self.annotate("hsh", status=1).stderr)
        self.assertIn("--source-dir /absent", self.annotate("--source-dir", "/absent", status=1).stderr)
        self.assertIn("no samples", self.annotate("--comms", "absent", status=1).stderr)
        for words in (("a", "b"), ("",), ("--context", "x"), ("--percent-type", "x")):
            self.annotate(*words, status=2)
