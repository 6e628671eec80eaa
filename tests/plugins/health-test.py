# SPDX-License-Identifier: MIT
import json
import unittest

import harness
import perf_data
from scene import JIT, KERNEL, Code, Scene, Stack

LIBC = "/lib/libc.so.6"


def broken(name, reason, module=LIBC, verdict="MARKED"):
    return Code(name, module, verdict=verdict, reason=reason)


class Health(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene(
            main=Code("main"),
            leaf=Code("leaf", verdict="MENDED", reason="FRAMELESS", hidden_caller="main"),
            malloc=broken("malloc", "NO_FRAME_POINTER"), free=broken("free", "NO_FRAME_POINTER"),
            memcpy=broken("memcpy", "FRAMELESS"), deep=broken("deep", "DEPTH_LIMIT"),
            large=broken("large", "SHORT_DUMP"), bare=broken("bare", "NO_CFI", verdict="UNCHECKED"),
            absent=broken(None, "NO_BINARY", "/opt/libgone.so", "UNCHECKED"),
            hostile=broken("\x1b[2J" + "é" * 200, "NO_FRAME_POINTER", "/lib/\x07" + "x" * 200),
            in_kernel=Code(None, KERNEL), in_jit=Code(None, JIT))
        # The periods differ, because health counts samples.
        cls.data = cls.scene.record([Stack("main", 50), Stack("main leaf", 25, period=1), Stack("main malloc", 12),
                                     Stack("main free", 3, period=9), Stack("absent absent", 10)])

    def health(self, *arguments, data=None, **options):
        return self.scene.perfplug("health", "-i", data or self.data, *arguments, **options)

    def remedies(self, keys, *events, **options):
        data = self.scene.record([Stack(keys)], *events, **options)
        return " ".join(json.loads(self.health("--json", data=data).stdout)["remedies"])

    def test_screen(self):
        self.assertEqual(self.health().stdout, """\
75.0% of 100 samples have a stack that can be trusted.
   50.0%  whole          right as recorded
   25.0%  mended         wrong as recorded, and repaired
   15.0%  marked         broken: shows [missing] or [truncated]
   10.0%  not checkable  left as recorded, and may be wrong

Causes:
   15.0%  marked in libc.so.6: the frame pointer was overwritten
          malloc 12.0%, free 3.0%
   10.0%  not checkable in libgone.so: the recorded binary was not found
          [unknown] 10.0%
   25.0%  mended in app: a function without a frame hid its caller
          leaf 25.0%

No symbols: libgone.so 10.0%

What to do:
  - Rebuild libc.so.6 with -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer,
    or use `perf record --call-graph dwarf`.
  - Copy the recorded libgone.so to the same path below DIR, and pass
    `--symfs DIR`.
""")

    def test_json(self):
        report = json.loads(self.health("--json").stdout)
        self.assertEqual([report[key] for key in ("samples", "whole", "mended", "marked", "unchecked")],
                         [100, 50, 25, 15, 10])
        self.assertEqual(report["causes"][0], {
            "verdict": "marked", "reason": "no_frame_pointer", "module": LIBC, "samples": 15,
            "functions": [{"name": "malloc", "samples": 12}, {"name": "free", "samples": 3}]})
        self.assertEqual(report["no_symbols"], [{"module": "/opt/libgone.so", "samples": 10}])

    def test_min_whole_counts_mended_stacks(self):
        for least in ("75", "75%", " 74.9 % ", "0"):
            self.health("--min-whole", least)
        done = self.health("--min-whole", "75.1%", status=1)
        self.assertIn("75 of 100 samples", done.stderr)
        self.assertIn("What to do", done.stdout)
        for wrong in ("", "%", "101", "-1", "nan", "most", "5x"):
            self.assertIn("from 0 to 100", self.health("--min-whole", wrong, status=2).stderr)

    def test_no_samples_meet_no_minimum(self):
        self.assertIn("no samples", self.health("--comms", "absent").stdout)
        self.health("--comms", "absent", "--min-whole", "0", status=1)

    def test_each_cause_has_its_remedy(self):
        for keys, remedy in (("memcpy", "--call-graph dwarf` to see every caller in libc.so.6"),
                             ("main " * 126 + "deep", "sysctl kernel.perf_event_max_stack=512"),
                             ("bare", "-fasynchronous-unwind-tables"), ("main in_kernel", "--kallsyms"),
                             ("in_jit", "/tmp/perf-PID.map")):
            self.assertIn(remedy, self.remedies(keys))
        self.assertEqual(self.remedies("main leaf"), "")

    def test_flags_suit_the_architecture(self):
        self.assertIn("-mno-omit-leaf-frame-pointer", self.remedies("malloc", arch="aarch64"))
        self.assertRegex(self.remedies("malloc", arch="ppc64le"), "^Unwind .* dwarf")

    def test_dump_grows_to_what_perf_accepts(self):
        for size, advised, big_endian in ((8192, 32768, False), (8192, 32768, True), (32768, 65528, False)):
            event = perf_data.Event(sample_stack_user=size)
            self.assertIn(f"dwarf,{advised}`", self.remedies("large", event, big_endian=big_endian))

    def test_rare_causes_get_no_remedy(self):
        data = self.scene.record([Stack("main", 1000), Stack("malloc", 2), Stack("deep", 1)])
        self.assertEqual(len(json.loads(self.health("--json", data=data).stdout)["remedies"]), 1)

    def test_many_causes_and_hostile_names_fit_one_screen(self):
        data = self.scene.record([Stack("hostile", 2), *map(Stack, ("leaf", "malloc", "memcpy", "deep", "absent"))])
        text = self.health(data=data).stdout
        self.assertLessEqual(len(text.splitlines()), 24)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertTrue(text.replace("\n", "").isprintable())
        self.assertIn("\\x1b[2Jéé", text)
        self.assertIn("of 6; --json lists all", text)

    def test_stacks_that_nothing_judged(self):
        no_chains = perf_data.Event(sample_type=perf_data.USUAL & ~perf_data.CALLCHAIN)
        for events, reason, remedy in (([no_chains], "no_chain", "perf record -g"), ([], "none", "callchain")):
            data = self.scene.record([Stack("main")], *events)
            report = json.loads(harness.perfplug("health", "--json", "--no-plugin", "callchain", "-i", data).stdout)
            self.assertEqual((report["unchecked"], report["causes"][0]["reason"]), (1, reason))
            self.assertIn(remedy, report["remedies"][0])
