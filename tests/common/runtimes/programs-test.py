# SPDX-License-Identifier: MIT
"""Real runtimes on the programs of tests/data/runtimes, whose true stacks are known."""
import os
import unittest

import runtime_programs as programs
from harness import perfplug
from runtime_programs import DUMPS, FRAME_POINTERS, NEW_GO


@unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "these take long, and the plain build runs them")
class Runtimes(unittest.TestCase):
    def recorded(self, program, call_graph, **options):
        data = programs.recorded(program, call_graph, **options)
        self.addCleanup(programs.forget_maps, data)
        return data

    def assert_true_verdict(self, program, call_graph, runtime, least_right, **options):
        score = programs.score(program, self.recorded(program, call_graph, **options))
        self.assertLessEqual(score.percent("wrong"), 1, score.stacks["wrong"].most_common(3))
        self.assertGreaterEqual(score.percent("right"), least_right, score.stacks["marked"].most_common(3))
        self.assertAlmostEqual(score.trusted, score.percent("right"), delta=10)
        self.assertGreater(score.in_program, score.health["samples"] / 4)
        self.assertEqual(score.health["runtimes"][0]["runtime"], runtime)
        return " ".join(score.health["remedies"])

    def test_go_of_debian(self):
        program = programs.go()
        # Its callbacks pass through a C library that has no frame pointers, and through two stacks.
        with_chains = self.assert_true_verdict(program, FRAME_POINTERS, "go", 50)
        with_dumps = self.assert_true_verdict(program, DUMPS, "go", 50)
        self.assertRegex(with_dumps, "^Use `perfplug record`")
        self.assertNotIn("dwarf", with_chains)

    def test_current_go_as_a_stripped_pie(self):
        program = programs.go(NEW_GO, "-buildmode=pie", "-ldflags=-s -w")
        for call_graph in FRAME_POINTERS, DUMPS:
            self.assert_true_verdict(program, call_graph, "go", 50)

    def test_java_with_frame_pointers(self):
        for call_graph in FRAME_POINTERS, DUMPS:
            self.assert_true_verdict(programs.java("-XX:+PreserveFramePointer"), call_graph, "hotspot", 80)

    def test_java_without_frame_pointers_is_not_trusted(self):
        program = programs.java()
        for call_graph in FRAME_POINTERS, DUMPS:
            score = programs.score(program, self.recorded(program, call_graph))
            self.assertLessEqual(score.trusted, score.percent("right") + 1)
            self.assertLessEqual(score.percent("wrong"), 1, score.stacks["wrong"].most_common(3))
            self.assertIn("-XX:+PreserveFramePointer", score.health["remedies"][0])

    def test_node_with_a_perf_map(self):
        for call_graph in FRAME_POINTERS, DUMPS:
            self.assert_true_verdict(programs.node("--perf-basic-prof"), call_graph, "v8", 70)

    def test_node_with_a_jitdump(self):
        self.assert_true_verdict(programs.node("--perf-prof"), FRAME_POINTERS, "v8", 70, injects=True)

    def test_node_without_a_map_is_told_of_one(self):
        data = self.recorded(programs.node(), FRAME_POINTERS, seconds=0.5)
        self.assertIn("--perf-basic-prof", perfplug("health", "-i", data).stdout)

    def test_python_through_its_trampolines(self):
        remedies = self.assert_true_verdict(programs.python("-X", "perf"), DUMPS, "cpython", 95)
        self.assertNotIn("C frames", remedies)

    def test_python_without_trampolines_is_told_of_them(self):
        program = programs.python()
        remedies = " ".join(programs.score(program, self.recorded(program, DUMPS, seconds=0.5)).health["remedies"])
        self.assertRegex(remedies, "only its interpreter's C frames.*-X perf")

    def test_rust(self):
        program = programs.rust()
        self.assert_true_verdict(program, DUMPS, "rust", 95, seconds=0.7)
        self.assertIn("-C force-frame-pointers=yes",
                      self.assert_true_verdict(program, FRAME_POINTERS, "rust", 0, seconds=0.7))
        # Before Rust 1.79 the standard library, which starts each thread, has no frame pointers.
        self.assert_true_verdict(programs.rust("-C", "force-frame-pointers=yes"), FRAME_POINTERS, "rust", 0,
                                 seconds=0.7)
