# SPDX-License-Identifier: MIT
import json
import os
import unittest

import call_graph
from call_graph import SERVER, judge, percent_right, wrong_outside_vdso
from harness import DATA, build, folded_stacks, in_perf, perfplug, record, scratch

FOLDED = "folded", "--no-inline", "--weight", "samples"
WITH_KERNEL_MARKED = *FOLDED, "--mark", "kernel"


def recorded(source, *flags, size=8192, **options):
    folder = scratch()
    program = build(folder / "program", source, *flags)
    buffer = ["-m", "8M"] if os.geteuid() == 0 else []  # others may not lock so much memory
    return record(folder / "perf.data", "--call-graph", f"dwarf,{size}", "-F", "5000", *buffer, program, **options)


def health_of(data):
    return json.loads(perfplug("health", "--json", "-i", data).stdout)


class Unwind(unittest.TestCase):
    def assert_all_right(self, *arguments):
        verdicts = judge(perfplug(*WITH_KERNEL_MARKED, *arguments).stdout, *arguments)
        self.assertEqual(wrong_outside_vdso(verdicts), [])
        self.assertGreater(percent_right(call_graph.in_user_mode(verdicts)), 98)
        self.assertEqual([stack for stack in verdicts["marked"] if ";read_file;" in stack], [])
        return verdicts["right"]

    def test_other_architectures_through_signals_without_their_vdso(self):
        for arch in "ppc64le", "arm64":
            stacks = self.assert_all_right(*call_graph.recording(arch, "dwarf.data"))
            self.assertIn("server;_start;main;serve;ask_for_report;system_call;[unknown];on_signal;sum_counters",
                          stacks)

    def test_without_frame_pointers(self):
        self.assert_all_right("-i", recorded(SERVER / "server.c", "-fomit-frame-pointer"))

    def test_by_debug_frame(self):
        self.assert_all_right("-i", recorded(SERVER / "server.c", "-fomit-frame-pointer",
                                             "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"))

    def test_by_the_instructions_where_there_is_no_cfi(self):
        for frames in "-fno-omit-frame-pointer", "-fomit-frame-pointer":
            self.assert_all_right("-i", recorded(SERVER / "server.c", frames, "-g0",
                                                 "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"))

    def test_short_copy_of_the_stack_is_marked(self):
        data = recorded(SERVER / "server.c", size=64)
        verdicts = judge(perfplug(*WITH_KERNEL_MARKED, "-i", data).stdout, "-i", data)
        self.assertEqual(verdicts["wrong"], {})
        self.assertIn("program;[truncated];deflate_body;find_match", "".join(verdicts["marked"]))
        self.assertEqual(health_of(data)["causes"][0]["reason"], "short_dump")

    def test_an_untouched_page_is_told_from_a_short_copy(self):
        (source := scratch() / "buffer.c").write_text("""
            __attribute__((noipa)) void spin(char* buffer) { for (volatile int i = 0; i < 1e8; ++i) {} }
            __attribute__((noipa)) void large(void) { char buffer[40000]; spin(buffer); }
            int main(void) { large(); }""")
        flags = "-fomit-frame-pointer", "-fno-stack-clash-protection", "-static"  # the loader would touch those pages
        health = health_of(recorded(source, *flags, size=65528))
        self.assertEqual(health["causes"][0]["reason"], "absent_page")
        self.assertIn("-fno-omit-frame-pointer", health["remedies"][0])
        health = health_of(recorded(source, *flags, "-ftrivial-auto-var-init=zero", size=65528, event="cpu-clock:u"))
        self.assertGreater(health["whole"], 0.9 * health["samples"])

    def test_expressions_signals_and_the_vdso(self):
        stacks = folded_stacks(perfplug(*FOLDED, "-i", recorded(DATA / "callchain/awkward.c")).stdout)
        inside = [stack for stack in stacks if "read_clock" in stack]
        self.assertTrue(any("on_signal" in stack for stack in inside))
        for stack in inside:
            self.assertRegex(stack, r"^program;_start;.*;main;realigned;(.*;on_signal;realigned;)?read_clock")

    def test_stock_perf_keeps_the_copies_to_itself(self):
        done = in_perf(call_graph.recording("arm64", "dwarf.data"), *FOLDED)
        self.assertIn("run perfplug itself", done.stderr)

    def test_repaired_file_is_small_and_has_the_same_stacks(self):
        _, data, *names = call_graph.recording("ppc64le", "dwarf.data")
        repaired = scratch() / "repaired.data"
        perfplug("repair", "-i", data, *names, "-o", repaired)
        self.assertLess(repaired.stat().st_size * 20, data.stat().st_size)
        self.assertEqual(perfplug(*FOLDED, "-i", repaired, *names).stdout,
                         perfplug(*FOLDED, "-i", data, *names).stdout)
