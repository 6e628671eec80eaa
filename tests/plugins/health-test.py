# SPDX-License-Identifier: MIT
import json
import os
import unittest

import call_graph
import harness
import perf_data
from code_samples import symbols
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
            rare=broken("rare", "NO_FRAME_POINTER", "/lib/librare.so"),
            wordy=broken("wordy", "NO_BINARY", "/lib/libstdc++.so.6.0.30", "UNCHECKED"),
            vdso=broken(None, "NO_BINARY", "[vdso]", "UNCHECKED"),
            in_kernel=Code(None, KERNEL), in_jit=Code(None, JIT))
        # The periods differ, because health counts samples.
        cls.data = cls.scene.record([Stack("main", 50), Stack("main leaf", 25, period=1), Stack("main malloc", 12),
                                     Stack("main free", 3, period=9), Stack("absent absent", 10)])

    def health(self, *arguments, data=None, **options):
        return self.scene.perfplug("health", "-i", data or self.data, *arguments, **options)

    def remedies(self, keys, *events, **options):
        return " ".join(self.report([Stack(keys)], *events, **options)["remedies"])

    def report(self, stacks, *events, **options):
        return json.loads(self.health("--json", data=self.scene.record(stacks, *events, **options)).stdout)

    def test_screen(self):
        self.assertEqual(self.health().stdout, """\
75.0% of 100 samples have a stack that can be trusted.
   50.0%  whole          right as recorded
   25.0%  mended         wrong as recorded, and repaired
   15.0%  marked         broken: shows [missing] or [truncated]
   10.0%  not checkable  not verified, and may be wrong
Stacks that reach a root: native code 75.0%

Causes:
   15.0%  marked in libc.so.6: the frame pointer was overwritten
          malloc 12.0%, free 3.0%
   10.0%  not checkable in libgone.so: the recorded binary was not found
   25.0%  mended in app: a frameless function hid its caller
          leaf 25.0%

No symbols: libgone.so 10.0%

What to do:
  - Unwind from copies of the stack: `perfplug record`, or
    `perf record --call-graph dwarf`.
  - Put the recorded build of libgone.so below the folder of `--symfs`, at the
    recorded path.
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
        for keys, remedy in (("memcpy", "--call-graph dwarf"),
                             ("main " * 126 + "deep", "sysctl kernel.perf_event_max_stack=512"),
                             ("bare", "-fasynchronous-unwind-tables"), ("main in_kernel", "--kallsyms"),
                             ("vdso", "Get the vDSO"), ("in_jit", "/tmp/perf-PID.map")):
            self.assertIn(remedy, self.remedies(keys))
        self.assertEqual(self.remedies("main leaf"), "")

    def test_dump_grows_to_what_perf_accepts(self):
        for size, advised, big_endian in ((8192, 32768, False), (8192, 32768, True), (32768, 65528, False)):
            event = perf_data.Event(sample_stack_user=size)
            self.assertIn(f"dwarf,{advised}`", self.remedies("large", event, big_endian=big_endian))

    def test_rare_causes_get_no_remedy(self):
        self.assertEqual(len(self.report([Stack("main", 1000), Stack("malloc", 2), Stack("deep", 1)])["remedies"]), 1)
        report = self.report([Stack("main leaf", 1000), Stack("malloc", 1)])
        self.assertEqual(report["remedies"], [])
        self.assertEqual([cause["verdict"] for cause in report["causes"]], ["mended", "marked"])

    def test_advice_names_only_what_matters_and_comes_once(self):
        [remedy] = self.report([Stack("wordy", 200), Stack("absent")])["remedies"]
        self.assertRegex(remedy, "of libstdc...so.6.0.30 below")
        [remedy] = self.report([Stack("malloc", 100), Stack("memcpy", 50), Stack("rare")])["remedies"]
        self.assertRegex(remedy, "^Unwind .* dwarf")

    def test_a_reason_is_never_cut(self):
        self.assertIn("libstdc++.so.6.0.30:\n          the recorded binary was not found\n",
                      self.health(data=self.scene.record([Stack("wordy")])).stdout)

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


class RealRepair(unittest.TestCase):
    def report(self, *arguments):
        return json.loads(harness.perfplug("health", "--json", *arguments).stdout)

    def test_a_foreign_kernel_needs_its_vmlinux(self):
        self.assertIn("--vmlinux", self.report(*call_graph.recording("ppc64le"))["remedies"][0])

    def test_a_repaired_file_sends_the_user_to_the_original(self):
        _, data, *names = call_graph.recording("ppc64le")
        repaired = harness.scratch() / "repaired.data"
        harness.perfplug("repair", "-i", data, "--symfs", harness.scratch(), "-o", repaired)
        self.assertIn("repair the original", self.report("-i", repaired, *names)["remedies"][0])

    def test_stack_dumps_that_were_not_unwound_are_not_a_lack_of_chains(self):
        arguments = call_graph.recording("ppc64le", "dwarf.data")
        self.assertIn("unwind plugins on", self.report(*arguments, "--no-plugin", "unwind")["remedies"][0])
        self.assertIn("Run the perfplug program itself", harness.in_perf(arguments, "health").stdout)

    def test_inside_perf_a_kernel_part_without_its_stack_dump_is_not_whole(self):
        recording = perf_data.Recording(perf_data.Event(sample_type=perf_data.USUAL | perf_data.STACK_USER, sample_stack_user=8))
        recording.kernel_mmap(kernel := 0xffffffff81000000, 0x1000)
        recording.sample(7, [perf_data.KERNEL, kernel + 0x10, kernel + 0x20], stack=bytes(8))
        recording.sample(7, ip=0x400010, stack=bytes(8))
        done = harness.in_perf(["-i", recording.write(harness.scratch() / "perf.data")], "health", "--json")
        self.assertEqual([(cause["reason"], cause["samples"]) for cause in json.loads(done.stdout)["causes"]], [("no_chain", 2)])

    def cause_for_leaf(self, return_address):
        if os.uname().machine not in ("x86_64", "aarch64"):
            self.skipTest("needs a machine whose leaves hide their callers")
        folder = harness.scratch()
        (folder / "leaf.s").write_text(".globl leaf\n.type leaf, @function\n"
                                       "leaf: .cfi_startproc\nnop\nret\n.cfi_endproc\n.size leaf, .-leaf\n")
        leaf = folder / "libleaf.so"
        harness.build(leaf, "-shared", "-nostdlib", folder / "leaf.s")
        recording = perf_data.Recording(arch=os.uname().machine)
        recording.mmap(7, 0x100000, 0x10000, str(leaf))
        recording.mmap(7, 0x200000, 0x10000, "/absent")
        recording.sample(7, [perf_data.USER, 0x100000 + symbols(leaf)["leaf"][0], return_address])
        [cause] = self.report("-i", recording.write(folder / "perf.data"))["causes"]
        return cause["verdict"], cause["reason"], cause["module"]

    def test_a_gap_under_an_absent_caller_is_blamed_on_that_file(self):
        self.assertEqual(self.cause_for_leaf(0x200100), ("marked", "no_binary", "/absent"))

    def test_a_leaf_is_not_blamed_for_the_frame_pointer_that_it_was_given(self):
        self.assertEqual(self.cause_for_leaf(0x1234), ("marked", "no_frame_pointer", None))
