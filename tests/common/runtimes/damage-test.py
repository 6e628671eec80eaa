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
                folder = scratch()
                for seconds in 0.4, 2, 8:
                    perfplug("record", "-N", "--no-bpf", "-p", service.pid, "--duration", seconds, cwd=folder,
                             env={"LD_PRELOAD": damager(), "DAMAGE_ONE_IN": one_in, "ASAN_OPTIONS": options})
                    if (folder / "damaged").exists():
                        break
                self.assertTrue((folder / "damaged").exists())
                self.assertTrue(services.samples_of(folder / "perf.data"))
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
