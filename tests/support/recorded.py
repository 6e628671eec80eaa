# SPDX-License-Identifier: MIT
"""A base for the tests that run `perfplug record` on live programs."""
import functools
import json
import os
import pathlib
import re
import signal
import subprocess
import time
import unittest

import harness
import perf_data as pd

DATA = harness.DATA / "record"
CHAIN = "main;outer;middle;leaf"
FOREVER = 100_000
FEATURE_COMMAND_LINE = 11
THROUGH_PERF = "--perf-option=--sample-cpu"


@functools.cache
def busy(*flags):
    return harness.build(harness.scratch() / "busy", DATA / "busy.c", "-fomit-frame-pointer", *flags)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("it never happened")
        time.sleep(0.02)


def stolen_ticks():
    return int(pathlib.Path("/proc/stat").read_text().split()[8])


class Recorded(unittest.TestCase):
    def setUp(self):
        self.folder = harness.scratch()
        self.file = self.folder / "perf.data"
        self.home = {"HOME": str(self.folder)}
        self.stolen_before = stolen_ticks()

    def perfplug(self, *words, env=None, **how):
        return harness.perfplug(*words, cwd=self.folder, env={**self.home, **(env or {})}, **how)

    def perf(self, command, *words):
        return harness.run("perf", command, "-i", self.file, *words, env=self.home).stdout

    def start(self, *words, env=None, **how):
        how = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **how}
        process = subprocess.Popen(list(map(str, words)), cwd=self.folder, env={**os.environ, **self.home, **(env or {})},
                                   start_new_session=True, text=True, **how)
        self.addCleanup(process.communicate)
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)

    def start_target(self, *words):
        process = self.start(*words)
        wait_for((self.folder / "ready").exists)
        return process

    def wait_for_samples(self):
        wait_for(lambda: self.file.exists() and self.file.stat().st_size > 40_000)

    def record_until_sampled(self, *words):
        recorder = self.start(harness.PERFPLUG, "record", *words)
        self.wait_for_samples()
        recorder.send_signal(signal.SIGINT)
        errors = recorder.communicate(timeout=120)[1]
        self.assertEqual(recorder.returncode, 0, errors)
        return errors

    def stacks(self, weight="samples"):
        return harness.folded_stacks(self.perfplug("folded", "--weight", weight).stdout)

    def health(self):
        return json.loads(self.perfplug("health", "--json").stdout)

    def assert_mostly(self, pattern, share=0.8, with_unsampled=False):
        """A crowded machine loses samples, whose time is then unsampled."""
        stacks = {stack: count for stack, count in self.stacks().items() if with_unsampled or not stack.endswith("[unsampled]")}
        matching = sum(count for stack, count in stacks.items() if re.search(pattern, stack))
        self.assertGreater(matching, share * sum(stacks.values()), str(stacks)[:3000])

    def stolen(self):
        """Nanoseconds for which a hypervisor has held our CPUs in this test. perf's clocks count them, and a program's don't."""
        return (stolen_ticks() - self.stolen_before) * 10**9 // os.sysconf("SC_CLK_TCK")

    def assert_cpu_time(self, recorded, used, delta):
        self.assertGreaterEqual(recorded, used - delta)
        self.assertLessEqual(recorded, used + delta + self.stolen())

    def remove_perf_maps(self):
        for pid in set(self.perf("script", "-G", "-F", "pid").split()):
            pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)

    def command_line(self):
        return pd.take_apart(self.file.read_bytes()).sections[FEATURE_COMMAND_LINE]
