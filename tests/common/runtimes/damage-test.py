# SPDX-License-Identifier: MIT
"""Each reader outlasts a process whose memory says anything at all."""
import functools
import os
import unittest

import services
from harness import DATA, SOURCE, build, need, need_recording, perfplug, run, scratch

PROGRAMS = DATA / "runtimes"


@functools.cache
def damager():
    return build(scratch() / "damaged-reads.so", "-shared", "-fPIC", SOURCE / "tests/common/runtimes/damaged-reads.c")


class Damage(unittest.TestCase):
    def record(self, *command):
        need_recording()
        # A sanitizer wants to be the first library.
        options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        with services.running(*command) as service:
            for one_in in 7, 150:
                path = scratch() / "perf.data"
                perfplug("record", "-N", "--no-bpf", "-p", service.pid, "--duration", "0.4", "-o", path,
                         env={"LD_PRELOAD": damager(), "DAMAGE_ONE_IN": one_in, "ASAN_OPTIONS": options})
                stacks = services.samples_of(path)
                if one_in < 10 and stacks.total() > 50:
                    self.assertGreater(services.share(stacks, services.is_marked), 0, "no damage was noticed")
            self.assertIsNone(service.poll())

    def test_java(self):
        need("javac")
        classes = scratch()
        run("javac", "-d", classes, PROGRAMS / "Depot.java")
        self.record("java", "-cp", classes, "Depot", "deoptimised")

    def test_node(self):
        self.record("node", PROGRAMS / "v8-tiers.js")

    def test_python(self):
        self.record("/usr/bin/python3", PROGRAMS / "bakery.py")

    def test_ruby(self):
        self.record("ruby", "--disable-gems", PROGRAMS / "orders.rb")

    def test_php(self):
        self.record("php", "-n", PROGRAMS / "orders.php")
