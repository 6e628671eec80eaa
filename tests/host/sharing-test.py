# SPDX-License-Identifier: MIT
"""Chains share a stack by their frames' classes. No output may show that, nor the order of samples."""
import collections
import functools
import random
import re
import unittest

import call_graph
from code_samples import saved
from harness import SOURCE, build, folded_stacks, perfplug, record, scratch
from perf_data import KERNEL, USER, Recording

COMMANDS = (["folded"], ["folded", "--no-inline", "--mark", "all", "--recorded"], ["script"],
            ["script", "-F", "ip,sym,symoff,srcline"], ["health", "--json"], ["report", "--sort", "line"],
            ["flamegraph", "-o", "-"])


@functools.cache
def counter(*flags):
    """Without `classify`, it makes the host keep every chain apart."""
    name = "watcher" if "-DWATCHES" in flags else "classes"
    return "--plugin", build(scratch() / f"{name}.so", "-shared", "-fPIC", f"-I{SOURCE}/include", *flags,
                             SOURCE / "tests/host/classes.c")


def chains_in(done):
    return int(re.search(r"(\d+) chains", done.stderr)[1])


@functools.cache
def compilations():
    return record(scratch() / "perf.data", "-N", "-F", "4000", "-g", "sh", "-c",
                  'for i in 1 2 3 4 5 6; do gcc -O2 -S -o /dev/null -I"$0/include" "$0/tests/host/classes.c"; done',
                  SOURCE)


def processes(order):
    """Two copies of a program at different addresses. One also maps it as data, and returns there."""
    program = str(call_graph.SERVER / "arm64/opt/demo/server")
    made = Recording(arch="aarch64")
    made.kernel_mmap(1 << 63, 0x1000)
    for pid in 1, 2:
        made.comm(pid, f"app{pid}")
        made.mmap(pid, pid << 32, 0x2000, program)
    made.mmap(1, 9 << 32, 0x2000, program, executable=False)
    chance = random.Random(1)
    samples = []
    for _ in range(3000):
        pid = chance.choice((1, 2))
        places = [chance.choice((pid << 32, pid << 32, 9 << 32)) + 0x900 + 4 * chance.randrange(200) for _ in range(3)]
        samples.append((pid, chance.choice(([], [KERNEL, (1 << 63) + 8])) + [USER, *places]))
    for pid, chain in order(samples):
        made.sample(pid, chain)
    return saved(made)


class Sharing(unittest.TestCase):
    def assert_same_when_apart(self, *recording):
        for command in COMMANDS:
            shared, apart = (perfplug(*command, *recording, *plugin) for plugin in (counter("-DCLASSIFIES"), counter()))
            self.assertTrue(shared.stdout and shared.stdout == apart.stdout, command)
            self.assertLessEqual(chains_in(shared), chains_in(apart))

    def test_stored_recordings(self):
        for path in call_graph.SERVER.glob("*/perf.data.xz"):
            self.assert_same_when_apart(*call_graph.recording(path.parent.name))

    def test_many_processes(self):
        self.assert_same_when_apart("-i", compilations())
        self.assert_same_when_apart("-i", processes(list))

    def test_leaves_in_one_function_and_other_processes_share_a_stack(self):
        shared, apart = (chains_in(perfplug("folded", "--no-inline", "-i", compilations(), *plugin))
                         for plugin in (counter("-DCLASSIFIES"), counter()))
        self.assertLess(shared, 0.9 * apart)

    def test_a_plugin_that_tells_all_frames_apart_does_not_end_sharing_for_the_others(self):
        recording = call_graph.recording("arm64")
        shared, watched, apart = (perfplug("folded", "--no-inline", *recording, *plugins) for plugins in
                                  (counter("-DCLASSIFIES"), counter("-DCLASSIFIES") + counter("-DWATCHES"), counter()))
        self.assertEqual(watched.stdout, shared.stdout)
        self.assertLessEqual(chains_in(watched), chains_in(shared))
        self.assertLess(chains_in(watched), chains_in(apart))

    def test_chains_come_to_be_repaired_in_the_order_in_which_they_were_foreseen(self):
        for command in "folded", "script":
            for flags in ["-DFORESEES"], ["-DFORESEES", "-DCLASSIFIES"]:
                said = perfplug(command, "-j2", *call_graph.recording("ppc64le"), *counter(*flags)).stderr
                ahead, edited, lost = map(int, re.search(r"(\d+) ahead, (\d+) edited, (\d+) never", said).groups())
                self.assertEqual(lost, 0)
                self.assertGreater(ahead, 1)
                self.assertGreater(edited, 0)


class Order(unittest.TestCase):
    def stacks(self, order, *filters):
        return folded_stacks(perfplug("folded", "-i", processes(order), *filters).stdout)

    def test_shuffling_changes_nothing(self):
        for seed in range(3):
            self.assertEqual(self.stacks(lambda samples: random.Random(seed).sample(samples, len(samples))),
                             self.stacks(list))

    def test_filtering_changes_nothing(self):
        parts = sum((collections.Counter(self.stacks(list, "--pid", pid)) for pid in (1, 2)), collections.Counter())
        self.assertEqual(parts, collections.Counter(self.stacks(list)))
