# SPDX-License-Identifier: MIT
"""Repair from end to end. tests/arch has each architecture's rules, case by case."""
import json
import unittest

import call_graph
from call_graph import SERVER, judge, percent_right, wrong_outside_vdso
from code_samples import build_id, saved, symbols
from harness import DATA, build, folded_stacks, in_perf, need, perfplug, record, run, scratch
from perf_data import KERNEL, USER, Recording

FOLDED = "folded", "--no-inline", "--weight", "samples"
WITH_KERNEL_MARKED = *FOLDED, "--mark", "kernel"


class RecordedInGuests(unittest.TestCase):
    def assert_right_but_for_signals(self, folded, arguments):
        verdicts = judge(folded, *arguments)
        self.assertEqual(wrong_outside_vdso(verdicts), [])
        self.assertGreater(percent_right(verdicts), 96)
        self.assertTrue(verdicts["marked"])
        for stack in verdicts["marked"]:
            self.assertRegex(stack, r"main;(serve;(ask_for_report;)?)?\[missing\];.*(on_signal|sum_counters)")

    def test_powerpc_stacks_are_wrong_as_recorded(self):
        folded = perfplug(*FOLDED, *call_graph.recording("ppc64le"), "--no-plugin", "callchain").stdout
        self.assertLess(percent_right(judge(folded, *call_graph.recording("ppc64le"))), 60)

    def test_powerpc_stacks_are_right_in_both_hosts(self):
        arguments = call_graph.recording("ppc64le")
        for folded in perfplug(*FOLDED, *arguments).stdout, in_perf(arguments, *FOLDED).stdout:
            self.assert_right_but_for_signals(folded, arguments)

    def test_arm64_stacks_are_right_with_and_without_the_link_register(self):
        arguments = call_graph.recording("arm64")
        for folded in perfplug(*FOLDED, *arguments).stdout, in_perf(arguments, *FOLDED).stdout:
            self.assert_right_but_for_signals(folded, arguments)

    def test_stock_perf_reads_right_stacks_from_a_repaired_file(self):
        need("perf")
        _, data, *names = call_graph.recording("ppc64le")
        repaired = scratch() / "repaired.data"
        perfplug("repair", "-i", data, *names, "-o", repaired)
        text = run("perf", "script", "--force", "-i", repaired, *names, "--no-inline", "-F", "ip,sym").stdout
        stacks = [[line.split()[1] for line in block.strip().splitlines()] for block in text.strip().split("\n\n")]
        verdicts = judge("".join(f"server;{';'.join(reversed(stack))} 1\n" for stack in stacks), "-i", data, *names)
        self.assertGreater(percent_right(verdicts), 96)
        # perf has no name for a marker.
        self.assertEqual([stack for stack in wrong_outside_vdso(verdicts) if "serve;[unknown];" not in stack], [])

    def test_without_the_binary_chains_stay_and_are_counted(self):
        _, data, *_ = call_graph.recording("ppc64le")
        arguments = "-i", data, "--symfs", scratch()
        health = json.loads(perfplug("health", "--json", *arguments).stdout)
        self.assertEqual(health["unchecked"], health["samples"])
        self.assertIn("/opt/demo/server", perfplug(*FOLDED, *arguments).stderr)


class RecordedHere(unittest.TestCase):
    def test_no_stack_is_silently_wrong(self):
        for flags in ["-fPIE", "-pie"], ["-fno-pie", "-no-pie", "-fno-plt"]:
            folder = scratch()
            server = build(folder / "server", SERVER / "server.c", *flags)
            data = record(folder / "perf.data", "-g", "-F", "20000", server)
            verdicts = judge(perfplug(*WITH_KERNEL_MARKED, "-i", data).stdout, "-i", data)
            self.assertEqual(verdicts["wrong"], {})
            self.assertGreater(percent_right(call_graph.in_user_mode(verdicts)), 85)


class MadeUp(unittest.TestCase):
    """Chains on tests/data/callchain/library.s, as the powerpc kernel would write them."""
    STALE = "after in_leaf in_caller in_main"
    RIGHT = "app;main;caller;leaf"

    def link(self, *assembler_flags, linker_flags=("-shared",)):
        need("powerpc64le-linux-gnu-as")
        folder = scratch()
        run("powerpc64le-linux-gnu-as", *assembler_flags, "-o", folder / "a.o", DATA / "callchain/library.s")
        run("powerpc64le-linux-gnu-ld", "--build-id", *linker_flags, "-o", folder / "library", folder / "a.o")
        self.labels = {name: address for name, (address, _) in symbols(folder / "library").items()}
        self.labels |= {f"in_{name}": address + 16 for name, address in self.labels.items()}
        self.labels["after"] = self.labels["in_leaf"] + 4
        self.recording = Recording(arch="ppc64le")
        return folder / "library"

    def map(self, library, pid, base):
        self.recording.comm(pid, "app")
        self.recording.mmap(pid, base, 1 << 20, str(library), build_id=build_id(library))
        return lambda chain: [base + self.labels[label] for label in chain.split()] + [0]

    def folded(self, *arguments):
        return folded_stacks(perfplug(*FOLDED, "-i", saved(self.recording), *arguments).stdout)

    def test_library_at_different_addresses_in_different_processes(self):
        library = self.link()
        for pid, base in (7, 0x10000000), (8, 0x7FFF80000000), (9, 0x10000010):
            self.recording.sample(pid, [USER, *self.map(library, pid, base)(self.STALE)])
        self.assertEqual(self.folded(), {self.RIGHT: 3})

    def test_cfi_in_a_separate_debug_file(self):
        library = self.link("--defsym", "DEBUG_FRAME=1")
        debug = library.with_suffix(".debug")
        run("powerpc64le-linux-gnu-objcopy", "--only-keep-debug", library, debug)
        run("powerpc64le-linux-gnu-objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", library)
        self.recording.sample(7, [USER, *self.map(library, 7, 0x10000000)(self.STALE)])
        self.assertEqual(self.folded(), {self.RIGHT: 1})
        debug.unlink()
        self.assertEqual(self.folded(), {self.RIGHT + ";leaf": 1})

    def test_part_after_a_signal_is_repaired_by_itself(self):
        chain = self.map(self.link(), 7, 0x10000000)
        self.recording.sample(7, [USER, *chain("helper")[:1], USER, *chain(self.STALE)])
        self.assertEqual(self.folded(), {self.RIGHT + ";helper": 1})

    def test_kernel_part_by_cfi_or_by_what_cannot_be_a_return_address(self):
        text = 0xC000000000000000
        vmlinux = self.link(linker_flags=(f"-Ttext={text:#x}", "-e", "main"))
        self.recording.kernel_mmap(text, 0x1000)
        self.recording.comm(7, "app")
        kallsyms = scratch() / "kallsyms"
        kallsyms.write_text("".join(f"{self.labels[name]:x} T {name}\n"
                                    for name in ("main", "caller", "leaf", "helper")))
        after, in_leaf, in_caller, in_main = (self.labels[label] for label in self.STALE.split())
        for stale in in_leaf, in_leaf + 2, 0x1234:
            self.recording.sample(7, [KERNEL, after, stale, in_caller, in_main])
        self.assertEqual(self.folded("--vmlinux", vmlinux), {self.RIGHT: 3})
        self.assertEqual(self.folded("--kallsyms", kallsyms), {self.RIGHT: 2, self.RIGHT + ";leaf": 1})

    def test_jit_frames_that_reach_no_root_stay_and_are_marked(self):
        self.recording = Recording()
        self.recording.comm(7, "app")
        self.recording.mmap(7, 0x10000, 0x1000, "//anon")
        self.recording.sample(7, [USER, 0x10001, 0x10203, 0x10405])
        frames = perfplug("script", "-F", "ip", "-i", saved(self.recording)).stdout.split()
        self.assertEqual(frames, ["10001", "10203", "10405", "0"])
        self.assertEqual(self.folded(), {"app;[truncated];[unknown];[unknown];[unknown]": 1})
