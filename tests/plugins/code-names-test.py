# SPDX-License-Identifier: MIT
"""A file from `record` or `repair` names its code without the binaries, and stripped functions stay apart."""
import json
import shutil
import unittest

import hot_program
from code_samples import recording_in, symbols
from harness import build, need_recording, perfplug, run, scratch

VIEWS = (["folded"], ["folded", "--no-inline", "--no-demangle"], ["script", "-F", "ip,sym,symoff,dso,srcline"],
         ["report", "--sort", "line", "--json"], ["flamegraph", "--format", "svg", "--title", "t"])
PLACES = "hash", "main", "main"


def repaired(program, *options):
    path = scratch() / "repaired.data"
    perfplug("repair", "--no-plugin", "callchain", "-i", recording_in(program, PLACES), "-o", path, *options)
    return path


def rows(path):
    return {row["function"]: row["self_samples"] for row in json.loads(perfplug("report", "--json", "-i", path).stdout)["rows"]}


class Travel(unittest.TestCase):
    def setUp(self):
        self.program = build(scratch() / "app", hot_program.SOURCE)

    def test_a_repaired_file_reads_as_the_original_did_with_its_binary(self):
        original = recording_in(self.program, PLACES)
        wanted = [perfplug(*view, "--no-plugin", "callchain", "-i", original).stdout for view in VIEWS[:3]]
        path = repaired(self.program, "--no-inline")
        with_binary = [perfplug(*view, "-i", path).stdout for view in VIEWS]
        self.program.unlink()
        done = [perfplug(*view, "-i", path) for view in VIEWS]
        self.assertEqual([each.stdout for each in done], with_binary)
        self.assertEqual(with_binary[:3], wanted)
        self.assertIn("hot.c:", wanted[2])
        self.assertNotIn("warning", "".join(each.stderr for each in done))
        self.assertNotIn(b"#include", path.read_bytes())

    def test_a_recording_has_the_kernels_names_too(self):
        need_recording()
        path = scratch() / "perf.data"
        shutil.copy("/bin/dd", self.program)
        perfplug("record", "-N", "-o", path, self.program, "if=/dev/zero", "of=/dev/null", "bs=1", "count=300000")
        wanted = perfplug("folded", "--name-binaries", "-i", path).stdout
        self.assertIn("write", wanted)
        self.assertEqual(perfplug("folded", "--name-binaries", "--symfs", scratch(), "-i", path).stdout, wanted)

    def test_damaged_names_are_said_and_the_binary_is_used(self):
        path = repaired(self.program)
        path.write_bytes(path.read_bytes()[:-1] + bytes([path.read_bytes()[-1] ^ 1]))
        done = perfplug("folded", "-i", path)
        self.assertIn("the names in it are damaged", done.stderr)
        self.assertIn("hash", done.stdout)

    def test_stripped_functions_have_rows_until_symbols_turn_up(self):
        starts, whole = symbols(self.program), scratch() / "whole"
        data = recording_in(self.program, PLACES)
        shutil.copy(self.program, whole)
        run("strip", self.program)
        path = scratch() / "repaired.data"
        perfplug("repair", "--no-plugin", "callchain", "-i", data, "-o", path)
        self.program.unlink()
        self.assertEqual(rows(path), {f"[app+{starts['hash'][0]:#x}]": 1, f"[app+{starts['main'][0]:#x}]": 2})
        shutil.copy(whole, self.program)
        self.assertEqual(rows(path), {"hash": 1, "main": 2})
