# SPDX-License-Identifier: MIT
import collections
import random
import unittest

import perf_data as pd
from code_samples import BASE, PID, offsets_of, program, recording_in, saved, symbols
from harness import folded_stacks, perfplug, scratch

TEXT = 0xffffffff81000000
ROOT, LEAF, ODD, UNNAMED = (BASE + 0x10 * index + 1 for index in range(4))


def folded(made, *arguments, **options):
    """JIT code gives the recording its names."""
    root = scratch()
    (root / "tmp").mkdir()
    (root / f"tmp/perf-{PID}.map").write_text(f"{BASE:x} 10 root\n{BASE + 0x10:x} 10 leaf\n{BASE + 0x20:x} 10 a;b \x1b[0m\n")
    (root / "kallsyms").write_text(f"{TEXT:x} T _text\n{TEXT + 0x10:x} T sys_read\n")
    return perfplug("folded", "-i", saved(made), "--symfs", root, "--kallsyms", root / "kallsyms", "--no-plugin", "callchain",
                    *arguments, **options)


def started(*events, comm="app"):
    made = pd.Recording(*events)
    made.kernel_mmap(TEXT, 0x1000)
    made.comm(PID, comm)
    made.fork(PID, PID, tid=8)
    made.mmap(PID, BASE, 0x1000, "//anon")
    return made


def usual():
    made = started()
    made.sample(PID, [pd.KERNEL, TEXT + 0x11, pd.USER, LEAF, ROOT], period=100)
    made.sample(PID, [pd.USER, LEAF, ROOT], period=1)
    made.sample(PID, [pd.USER, LEAF + 2, ROOT + 2], period=20, tid=8)
    made.sample(PID, [pd.USER, UNNAMED, ROOT], period=3)
    return made


class Folded(unittest.TestCase):
    def test_lines_are_summed_and_sorted(self):
        self.assertEqual(folded(usual()).stdout, "app;root;[unknown] 3\napp;root;leaf 21\napp;root;leaf;sys_read 100\n")
        self.assertEqual(folded_stacks(folded(usual(), "--weight", "samples").stdout)["app;root;leaf"], 2)

    def test_lines_are_in_byte_order_whatever_their_names(self):
        names, chance, wanted = ["f", "f2", "f<", "f g", "f:", "g", "\xe9"], random.Random(1), collections.Counter()
        made = started()
        for _ in range(9000):  # more stacks than go into the tree at a time, and deep enough to make its table grow
            chain = chance.choices(range(len(names)), k=chance.randrange(1, 16))
            made.sample(PID, [pd.USER, *(BASE + 16 * index + 8 for index in chain)])
            wanted[";".join(["app", *(names[index] for index in reversed(chain))])] += 1
        (root := scratch()).joinpath("tmp").mkdir()
        (root / f"tmp/perf-{PID}.map").write_text("".join(f"{BASE + 16 * index:x} 10 {name}\n" for index, name in enumerate(names)))
        done = perfplug("folded", "-i", saved(made), "--symfs", root, "--no-plugin", "callchain")
        self.assertEqual(done.stdout, "".join(f"{line} {count}\n" for line, count in sorted(wanted.items())))

    def test_labels(self):
        self.assertEqual(folded_stacks(folded(usual(), "--label", "pid").stdout)["app-7;root;leaf"], 21)
        by_thread = folded_stacks(folded(usual(), "--label", "tid").stdout)
        self.assertEqual((by_thread["app-7/7;root;leaf"], by_thread["app-7/8;root;leaf"]), (1, 20))

    def test_marks(self):
        self.assertIn("app;root;leaf;sys_read_[k] 100\n", folded(usual(), "--mark", "kernel").stdout)
        self.assertIn("app;root_[j];leaf_[j];sys_read 100\n", folded(usual(), "--mark", "jit").stdout)
        self.assertIn("app;root_[j];leaf_[j];sys_read_[k] 100\n", folded(usual(), "--mark", "all").stdout)

    def test_a_frame_without_a_name_can_name_its_binary(self):
        made = started()
        made.mmap(PID, 2 * BASE, 0x1000, "/lib/lib;foo.so")
        made.mmap(PID, 3 * BASE, 0x1000, "/lib/libbar.so")
        made.sample(PID, [pd.USER, 2 * BASE, 3 * BASE, 4 * BASE, ROOT])
        self.assertEqual(folded(made).stdout, "app;root;[unknown];[unknown];[unknown] 1\n")
        self.assertEqual(folded(made, "--name-binaries").stdout, "app;root;[unknown];[libbar.so];[lib:foo.so] 1\n")

    def test_bad_values(self):
        for option in ("--label", "--mark"):
            self.assertIn("'blue'", folded(usual(), option, "blue", status=2).stderr)

    def test_names_cannot_break_a_line(self):
        made = started(comm="x;y\nz")
        made.sample(PID, [pd.USER, ODD])
        self.assertEqual(folded(made).stdout, "x:y\\x0az;a:b \\x1b[0m 1\n")

    def test_events_are_never_added_up(self):
        made = started(*(pd.Event(name, pd.USUAL | pd.IDENTIFIER, config=config)
                         for config, name in enumerate(["silent", "first", "second"])))
        made.sample(PID, [pd.USER, LEAF], event=2, period=5)
        made.sample(PID, [pd.USER, LEAF], event=1, period=3)
        done = folded(made)
        self.assertEqual(done.stdout, "app;leaf 3\n")
        self.assertRegex(done.stderr, "first.*-e.*second")
        done = folded(made, "-e", "second")
        self.assertEqual((done.stdout, done.stderr), ("app;leaf 5\n", ""))

    def test_inlined_frames(self):
        path = program("app.c", "-gdwarf-4")
        start, size = symbols(path)["hidden"]
        data = recording_in(path, range(start, start + size))

        def stacks(*arguments):
            return folded_stacks(perfplug("folded", "-i", data, "--no-plugin", "callchain", *arguments).stdout)

        self.assertEqual(set(stacks()), {"app;hidden", "app;hidden;middle", "app;hidden;middle;innermost"})
        self.assertIn("app;hidden;middle_[i];innermost_[i]", stacks("--mark", "inlined"))
        self.assertEqual(stacks("--no-inline"), {"app;hidden": size})

    def test_as_recorded(self):
        path = program("app.c", "-gdwarf-4")
        made = pd.Recording()
        made.comm(PID, "app")
        made.mmap(PID, BASE, path.stat().st_size, str(path))
        made.sample(PID, [pd.USER, BASE + offsets_of(path, [symbols(path)["main"][0]])[0], 0x1234, 0x5678])
        data = saved(made)
        self.assertEqual(perfplug("folded", "-i", data, "--recorded").stdout, "app;[unknown];[unknown];main 1\n")
        self.assertRegex(perfplug("folded", "-i", data).stdout, r"^app;\[truncated\];")
