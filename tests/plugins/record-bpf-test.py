# SPDX-License-Identifier: MIT
"""What `record`'s BPF program copies, against programs whose call graphs are known."""
import collections
import functools
import os
import pathlib
import re
import signal
import unittest

import harness
from recorded import DATA, FOREVER, Recorded, wait_for

CAP_PERFMON, CAP_BPF = 38, 39
DEEP = 20, 4000, 0
PYTHON = "/usr/bin/python3"
OWN_PIDS = "unshare", "--pid", "--fork", "--mount-proc"


def setUpModule():
    harness.need_recording()
    if "define HAVE_BPF_PROGRAM" not in (harness.BUILD / "config.h").read_text():
        raise unittest.SkipTest("the BPF program is not built")
    rights = int(re.search(r"CapEff:\s*(\w+)", pathlib.Path("/proc/self/status").read_text())[1], 16)
    if not (rights >> CAP_BPF & rights >> CAP_PERFMON & 1 and os.path.exists("/sys/kernel/btf/vmlinux")):
        raise unittest.SkipTest("our BPF program needs CAP_BPF, CAP_PERFMON and a kernel with BTF")


@functools.cache
def seesaw(compiler="gcc"):
    return harness.build(harness.scratch() / "seesaw", DATA / "seesaw.c", "-pthread", "-fomit-frame-pointer",
                         "-fno-stack-clash-protection", compiler=compiler)


class LongStacks(Recorded):
    def record(self, *words, under=()):
        return harness.run(*under, harness.PERFPLUG, "record", "-v", "-N", *words, cwd=self.folder, env=self.home).stderr

    def outcomes(self, depth, *options):
        """Counts the samples in spin_left and spin_right. One that is neither whole nor marked fails the test."""
        counts = collections.Counter()
        for stack, count in harness.folded_stacks(self.perfplug("folded", "--weight", "samples", *options).stdout).items():
            if side := re.search(";spin_(left|right)", stack):
                if "[truncated]" in stack:
                    counts["marked"] += count
                else:
                    self.assertRegex(stack, f";seesaw;{side[1]}(;descend){{{depth}}};sparse;spin_{side[1]}")
                    counts["main" if ";main;" in stack else "thread"] += count
        return counts

    def assert_whole(self, depth, *options):
        counts = self.outcomes(depth, *options)
        self.assertGreater(min(counts["main"], counts["thread"]), 10, counts)
        self.assertLess(counts["marked"], 0.1 * counts.total(), counts)

    def assert_only_marked(self, depth):
        self.assertEqual(set(self.outcomes(depth)), {"marked"})

    def test_threads_and_forks_have_whole_stacks_of_one_moment(self):
        for compiler, shape in ("gcc", DEEP), ("gcc", (3, 16, 20_000)), ("musl-gcc", (3, 16, 100_000)):
            with self.subTest(compiler=compiler, shape=shape):
                self.record("sh", "-c", 'exec "$@"', "sh", seesaw(compiler), *shape, 80)
                self.assert_whole(shape[0])

    def test_each_event_has_them_and_so_have_sleeps(self):
        # At this rate all dumps fit the recorder's queue, however late it gets to them.
        self.record("--off-cpu", "-F", 299, "-e", "cpu-clock,task-clock", seesaw(), *DEEP, 100)
        for event in "offcpu-time", "cpu-clock", "task-clock":
            with self.subTest(event):
                self.assert_whole(DEEP[0], "--event", event)

    def test_a_running_process_has_them(self):
        target = self.start(seesaw(), *DEEP, FOREVER)
        self.record_until_sampled("-F", 299, "-p", target.pid)  # the queue then holds seconds of dumps
        self.assert_whole(DEEP[0])

    def test_either_side_may_have_its_own_process_ids(self):
        if harness.run(*OWN_PIDS, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not permitted")
        self.record(*OWN_PIDS, seesaw(), *DEEP, 80, under=OWN_PIDS)
        self.assert_whole(DEEP[0])

    def test_two_capabilities_are_enough(self):
        self.record(seesaw(), *DEEP, 80, under=("setpriv", "--bounding-set=-all,+bpf,+perfmon", "--inh-caps=-all"))
        self.assert_whole(DEEP[0])

    def test_without_it_they_are_marked_and_only_v_says_why(self):
        self.assertNotIn("BPF", self.record("--no-bpf", seesaw(), *DEEP, 30))
        self.assert_only_marked(DEEP[0])
        without = "setpriv", "--bounding-set=-bpf,-sys_admin", "--inh-caps=-all"
        self.assertIn("doing without our BPF program: it needs root", self.record(seesaw(), *DEEP, 30, under=without))
        self.assert_only_marked(DEEP[0])

    def test_health_advises_it_for_a_program_that_can_t_be_rebuilt(self):
        script = "f() { if (($1)); then f $(($1 - 1)); else for ((i = 0; i < 30000; ++i)); do :; done; fi; }; f 100"
        self.record("--no-bpf", "/bin/bash", "-c", script)
        self.assertRegex(self.perfplug("health").stdout, r"`perfplug record`\s+as\s+root")
        self.record("/bin/bash", "-c", script)
        self.assertGreater(self.health()["whole"], 0.8 * self.health()["samples"])

    def test_a_kernel_that_refuses_it_is_told_of_only_with_v(self):
        harness.need("strace")
        refusing = "strace", "-o", os.devnull, "--inject=bpf:error=EINVAL"
        self.assertRegex(self.record("true", under=refusing), "(?s)libbpf: .*doing without our BPF program")
        said = harness.run(*refusing, harness.PERFPLUG, "record", "true", cwd=self.folder, env=self.home).stderr
        self.assertNotIn("bpf", said.lower())

    def test_nothing_is_copied_where_the_dump_suffices(self):
        said = self.record(seesaw(), 10, 1000, 0, 80)
        self.assert_whole(10)
        self.assertLess(int(re.search(r"copied (\d+) long stack", said)[1]), 10)  # the loader leaves pages untouched

    def test_a_stack_beyond_the_limit_is_marked(self):
        self.record(seesaw(), 300, 4000, 0, 30)
        self.assert_only_marked(300)

    def test_a_recursion_of_many_frames_is_soon_left_with_its_dumps(self):
        self.record(seesaw(), 2500, 16, 0, 40)
        counts = self.outcomes(2500)
        self.assertLess(counts["main"] + counts["thread"], 10)
        self.assertGreater(counts["marked"], 30)

    def test_what_would_slow_the_program_is_skipped_and_counted(self):
        said = self.record(seesaw(), 220, 4000, 0, 100)
        skipped = int(re.search(r"(\d+) long stacks had only the kernel's dump", said)[1])
        self.assertAlmostEqual(self.outcomes(220)["marked"] / skipped, 1, delta=0.5)

    def test_lost_samples_give_their_copies_to_no_other(self):
        script = f"kill -STOP $PPID; {seesaw()} 20 4000 0 40; touch done; {seesaw()} 20 4000 0 60"
        recorder = self.start(harness.PERFPLUG, "record", "-N", "-m", "1M", "sh", "-c", script)
        wait_for((self.folder / "done").exists)
        recorder.send_signal(signal.SIGCONT)
        self.assertIn("lost what its BPF program copied", recorder.communicate(timeout=120)[1])
        self.assertGreater(self.outcomes(20)["main"], 0)


class InterpretersFrames(Recorded):
    def test_they_are_those_of_the_sample_s_moment(self):
        harness.need(PYTHON)
        if harness.run(*OWN_PIDS, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not permitted")
        said = harness.run(*OWN_PIDS, harness.PERFPLUG, "record", "-v", "-N", "--off-cpu", "-e", "cpu-clock",
                           *OWN_PIDS, PYTHON, DATA / "seesaw.py", cwd=self.folder, env=self.home).stderr
        self.assertGreater(int(re.search(r"and (\d+) lists", said)[1]), 50)
        stacks = harness.folded_stacks(self.perfplug("folded", "--event", "cpu-clock").stdout)
        unmarked = [stack for stack in stacks if not re.search(r"\[(missing|truncated)\]", stack)]
        for caller in "<module>", "in_fork", "after_exec":
            self.assertTrue(any(re.search(f";{caller};seesaw;left;.*crc32", stack) for stack in unmarked), caller)
        self.assertEqual([stack for stack in unmarked if re.search(";left;.*adler32|;right;.*crc32", stack)], [])
        self.assertIn(";in_fork;seesaw;nap;", self.perfplug("folded", "--event", "offcpu-time").stdout)
