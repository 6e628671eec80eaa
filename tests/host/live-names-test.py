# SPDX-License-Identifier: MIT
"""Frames that a plugin names while their process runs are stored, and perf doesn't see them."""
import functools
import unittest

from harness import SOURCE, build, folded_stacks, need, perfplug, run, scratch
from perf_data import REGS_USER, USER, USUAL, WEIGHT, Event, Recording

CHAIN = [USER, 0x1010, 0x1020, 0x1030]


@functools.cache
def toy():
    return "--plugin", build(scratch() / "toy.so", "-shared", "-fPIC", f"-I{SOURCE}/include",
                             SOURCE / "tests/host/live-names.c")


def original(**form):
    made = Recording(Event(sample_type=USUAL | REGS_USER | WEIGHT, sample_regs_user=1), **form)
    for pid in 11, 12:
        made.comm(pid, "app")
        made.mmap(pid, 0x1000, 0x1000, "/no/such/app")
        made.sample(pid, CHAIN, registers=[0], weight=5)
    path = scratch() / "perf.data"
    made.write(path)
    return path


def repaired(path, *options):
    output = scratch() / "repaired.data"
    perfplug("repair", "--no-plugin", "callchain", "-i", path, "-o", output, *options)
    return output


def stacks(path, *options):
    return folded_stacks(perfplug("folded", "-i", path, *options).stdout)


class LiveNames(unittest.TestCase):
    def test_they_are_read_back_in_either_byte_order(self):
        for big_endian in False, True:
            named = repaired(original(big_endian=big_endian), *toy())
            self.assertEqual(stacks(named), {"app;[unknown];<script>;outer;inner;[unknown]": 2})
            self.assertEqual(stacks(named, "--no-inline"), {"app;[unknown];<script>;outer;[unknown]": 2})

    def test_they_have_lines(self):
        text = perfplug("script", "-F", "ip,sym,srcline", "-i", repaired(original(), *toy())).stdout
        self.assertRegex(text, r"(?s)inner.*b\.js:20.*outer.*a\.js:7.*<script>.*c\.js:11.*<script>.*c\.js:12")

    def test_a_pipe_has_them(self):
        pipe = perfplug("repair", "-i", original(), *toy(), "--no-plugin", "callchain", text=False).stdout
        self.assertIn(b";<script>;outer;inner;", perfplug("folded", "-i", "-", input=pipe, text=False).stdout)

    def test_perf_sees_the_native_chain(self):
        need("perf")
        plain = original()
        before, after = (run("perf", "script", "-f", "-F", "pid,ip,weight", "-i", path)
                         for path in (plain, repaired(plain, *toy())))
        self.assertEqual((after.stdout, after.stderr), (before.stdout, before.stderr))

    def test_a_second_repair_changes_nothing(self):
        named = repaired(original(), *toy())
        for options in (), ("--no-inline",):
            self.assertEqual(repaired(named, *options).read_bytes(), named.read_bytes())

    def test_a_filter_leaves_out_the_names_that_it_has_no_use_for(self):
        named = repaired(original(), *toy())
        self.assertEqual(named.read_bytes().count(b"pflname1"), 4)
        self.assertEqual(repaired(named, "--pid", "12").read_bytes().count(b"pflname1"), 3)

    def test_a_lost_definition_gives_no_other_name(self):
        named = repaired(original(), *toy())
        named.write_bytes(named.read_bytes().replace(b"pflname1", b"damaged!"))
        self.assertEqual(stacks(named), {"app;[unknown];[unknown];[unknown];[unknown]": 2})
