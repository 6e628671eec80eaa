# SPDX-License-Identifier: MIT
"""The output is the same at any -j. scripts/test-threads runs this under ThreadSanitizer."""
import os
import random
import unittest

import perf_data as pd
from harness import PERFPLUG, PLUGINS, SOURCE, folded_stacks, need, perfplug, record, run, scratch
from perf_oracle import record_spin

START, COUNT = 0x400000, 12000
# One thread has no race to find, and the plain build compares the outputs.
JOBS = [3] if os.environ.get("PERFPLUG_SANITIZED") else [1, 2, 7]


def busy_recording():
    """Many batches of samples, out of order, between changes of maps and names."""
    chance, made = random.Random(1), pd.Recording()
    for number in range(COUNT):
        pid, time = chance.randrange(1, 5), 10**9 + 100 * number + chance.randrange(5000)
        if number % 300 == 0:
            made.mmap(pid, START, 0x1000, f"/absent/{number}", time=time)
            made.comm(pid, f"name{number}", time=time)
            made.finish_round()
        made.sample(pid, [pd.USER, *(START + 8 * chance.randrange(4) for _ in range(chance.randrange(1, 9)))], time=time)
    return made


def threads_started(*arguments, **options):
    need("strace")
    log = scratch() / "log"
    run("strace", "-f", "-e", "trace=clone,clone3", "-o", log, PERFPLUG, *arguments, **options)
    return log.read_text().count("CLONE_THREAD")


class SameOutput(unittest.TestCase):
    def check(self, path, **how):
        for command in ("script", "folded", "health", "repair", "flamegraph", "pprof", "report"):
            if (PLUGINS / f"{command}.so").exists():
                first, *others = (perfplug(command, "-i", path, "-o", "-", "-j", jobs, text=False, **how) for jobs in JOBS)
                self.assertTrue(first.stdout, command)
                for done in others:
                    self.assertTrue(done.stdout == first.stdout, command)
                    self.assertEqual(done.stderr, first.stderr, command)

    def test_a_file(self):
        self.check(path := busy_recording().write(scratch() / "perf.data"))
        self.assertEqual(sum(folded_stacks(perfplug("folded", "-i", path, "-j2").stdout).values()), COUNT)

    def test_workers_keep_the_order_of_scripts_text(self):
        """They put a file's text together, but not a pipe's."""
        made, options = busy_recording(), ("script", "-F", "tid,time,ip,sym,dso", "-j", JOBS[-1], "-i")
        from_file = perfplug(*options, made.write(scratch() / "perf.data"), text=False).stdout
        self.assertEqual(from_file.count(b"\n\n"), COUNT)
        self.assertTrue(from_file == perfplug(*options, "-", input=made.as_pipe(), text=False).stdout)

    def test_a_compressed_pipe(self):
        (made := busy_recording()).compress(chunk_size=50000)
        made.features[pd.FEATURE_CLOCK_DATA] = made.pack("IIQQ", 1, 1, 10**18, 0)  # or pprof would take the time of day
        self.check("-", input=made.as_pipe())

    def test_real_code(self):
        self.check(record_spin("-g", event="cpu-clock"))
        self.check(record_spin("--call-graph", "dwarf", event="cpu-clock:u"))

    def test_many_chains_in_many_files(self):
        self.check(record(scratch() / "perf.data", "-N", "-F", "10000", "-g", "gcc", "-S", "-o", os.devnull,
                          f"-I{SOURCE}/include", SOURCE / "tests/abi/index.c"))

    @unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "a sanitizer has threads of its own")
    def test_no_more_threads_than_were_given(self):
        data, pipe = record_spin("-g", event="cpu-clock"), busy_recording().as_pipe()
        for command in "folded", "script", "flamegraph":
            for jobs in 1, 2:
                # So short a recording has work for a second thread only if it has the kernel's frames.
                self.assertLess(threads_started(command, "-i", data, f"-j{jobs}"), jobs, command)
                self.assertEqual(threads_started(command, "-i", "-", f"-j{jobs}", input=pipe, text=False), jobs - 1, command)

    @unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "a sanitizer has threads of its own")
    def test_on_one_cpu_only_a_pipe_gets_a_thread_to_read_it(self):
        def one_cpu():
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

        made = busy_recording()
        for words, threads in (["-i", made.write(scratch() / "perf.data")], 0), (["-i", "-"], 1), (["-i", "-", "-j1"], 0):
            self.assertEqual(threads_started("folded", *words, input=made.as_pipe(), text=False, preexec_fn=one_cpu), threads, words)

    def test_a_bad_count(self):
        self.assertIn("1 or more", perfplug("folded", "-j0", status=2).stderr)
