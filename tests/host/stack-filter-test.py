# SPDX-License-Identifier: MIT
"""--focus and --ignore keep or drop whole stacks, in every command."""
import json
import re
import unittest

import harness
from scene import Code, Scene, Stack

STACKS = {"main parse": 1, "main parse copy": 2, "main reply copy": 4, "main leaf": 8, "main cut": 16}


class StackFilter(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene(main=Code("main"), parse=Code("Parser::parse"), reply=Code("reply", line=7),
                          copy=Code("memcpy", "/lib/libc.so.6"), hidden=Code("hidden"),
                          leaf=Code("leaf", verdict="MENDED", reason="FRAMELESS", hidden_caller="hidden"),
                          cut=Code("cut", verdict="MARKED", reason="NO_FRAME_POINTER"))
        cls.data = cls.scene.record([Stack(keys, samples, period=1) for keys, samples in STACKS.items()])

    def run_on_data(self, *arguments, **options):
        return self.scene.perfplug(*arguments, "-i", self.data, **options)

    def kept(self, *arguments):
        """The sum tells which stacks are left."""
        return sum(harness.folded_stacks(self.run_on_data("folded", *arguments).stdout).values())

    def test_any_frame_decides(self):
        self.assertEqual(self.kept("--focus", "parse"), 1 + 2)
        self.assertEqual(self.kept("--ignore", "parse"), 4 + 8 + 16)
        self.assertEqual(self.kept("--focus", "memcpy", "--ignore", "parse"), 4)
        self.assertEqual(self.kept("--focus", "parse", "--focus", "leaf"), 1 + 2 + 8)

    def test_binaries_and_source_files_match_too(self):
        self.assertEqual(self.kept("--focus", r"libc\.so"), 2 + 4)
        self.assertEqual(self.kept("--focus", r"scene\.c$"), 4)

    def test_stacks_are_repaired_first(self):
        self.assertEqual(self.kept("--focus", "hidden"), 8)
        self.assertEqual(self.kept("--ignore", "^main$"), 16)
        self.assertEqual(self.kept("--focus", "[truncated]"), 16)

    def test_patterns_mean_what_they_do_in_pprof(self):
        harness.need_plugin("pprof")
        harness.need("go")
        path = harness.scratch() / "profile.pb.gz"
        self.run_on_data("pprof", "-o", path)
        for option, pattern in (("focus", "(?i)^PARSER"), ("ignore", r"so\.\d"), ("focus", "^(leaf|rep.y)$"),
                                ("ignore", "scene.c")):
            top = harness.run("go", "tool", "pprof", "-top", "-symbolize=none", f"-{option}={pattern}", path).stdout
            self.assertEqual(self.kept(f"--{option}", pattern), int(re.search(r"accounting for (\d+)", top)[1]))

    def test_other_commands(self):
        self.assertEqual(self.run_on_data("script", "-F", "period", "--focus", "parse").stdout.split(), ["1"] * 3)
        self.assertEqual(json.loads(self.run_on_data("health", "--json", "--focus", "parse").stdout)["samples"], 3)
        repaired = harness.scratch() / "repaired.data"
        self.run_on_data("repair", "--ignore", "cut|leaf", "-o", repaired)
        self.assertEqual(len(harness.perfplug("script", "-F", "period", "-i", repaired).stdout.split()), 1 + 2 + 4)

    def test_mistakes_are_said(self):
        self.assertIn("--focus operator[]: missing ]", self.run_on_data("folded", "--focus", "operator[]", status=2).stderr)
        self.assertIn("dropped all 31 samples", self.run_on_data("folded", "--focus", "absent").stderr)
