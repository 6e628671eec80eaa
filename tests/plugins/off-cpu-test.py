# SPDX-License-Identifier: MIT
"""--weight off-cpu, and the text of tracepoints that a real kernel wrote."""
import functools
import lzma
import unittest

import harness
import perf_data
from tracing_data import Tracepoint, TraceRecording

DATA = harness.DATA / "tracepoint"
SWITCH = Tracepoint("sched:sched_switch", [("long prev_state", "q"), ("pid_t prev_pid", "i"), ("pid_t next_pid", "i")],
                    '"%d", REC->prev_pid')
RECORD_SWITCH, MISC_SWITCH_OUT = 14, 1 << 13
SW_CONTEXT_SWITCHES, SW_BPF_OUTPUT = 3, 10
RUNNING, SLEEPING, ZOMBIE = 0, 1, 0x20
IDLE, ONE, TWO = 0, 7, 8
OFF_CPU = "folded", "--weight", "off-cpu"
# Mounts tracefs for one command, unless that has been done for all.
WITH_TRACEFS = ("unshare", "--mount", "sh", "-c",
                '[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing && exec "$@"', "sh")


def setUpModule():
    harness.need_plugin("tracepoint")


def weight_of(done, name):
    return sum(weight for stack, weight in harness.folded_stacks(done.stdout).items() if name in stack.split(";"))


def slept(text):
    return {name: int(time) for name, time in map(str.split, text.splitlines())}


class MadeUp(unittest.TestCase):
    def setUp(self):
        self.recording = TraceRecording(SWITCH)
        self.recording.comm(ONE, "one", time=1)
        self.recording.comm(TWO, "two", time=1)

    def switch(self, time, thread, state, successor, kernel_tid=None):
        self.recording.hit(SWITCH, state, kernel_tid or thread, successor, pid=thread, time=time)

    def switch_event(self, time, thread, misc=0):
        self.recording.add_timed(RECORD_SWITCH, b"", misc, pid=thread, time=time)

    def fold(self, *options, **how):
        self.path = self.recording.write(harness.scratch() / "perf.data")
        done = harness.perfplug(*OFF_CPU, "-i", self.path, *options, **how)
        return {name: weight_of(done, name) for name in ("one", "two")}, done.stderr

    def test_a_wait_ends_at_a_switch_that_the_filters_drop(self):
        self.switch(100, ONE, SLEEPING, TWO)
        self.switch(130, TWO, RUNNING, IDLE)
        self.switch(400, IDLE, RUNNING, ONE)
        self.switch(450, ONE, RUNNING, TWO)
        self.switch(457, TWO, ZOMBIE, ONE)
        self.assertEqual(self.fold()[0], {"one": 307, "two": 320})
        self.assertEqual(self.fold("--where", "prev_state != 0")[0], {"one": 300, "two": 0})
        self.assertEqual(self.fold("--comms", "two")[0], {"one": 0, "two": 320})
        self.assertEqual(weight_of(harness.in_perf(["-i", self.path, "--comms", "two"], *OFF_CPU), "two"), 320)

    def test_switch_events_end_waits_in_a_pid_namespace_too(self):
        self.switch(100, ONE, SLEEPING, IDLE, kernel_tid=5000)
        self.switch_event(101, ONE, MISC_SWITCH_OUT)
        self.switch_event(600, ONE)
        self.assertEqual(self.fold()[0]["one"], 500)

    def test_a_new_thread_does_not_end_the_wait_of_a_dead_one(self):
        self.switch(100, ONE, SLEEPING, TWO)
        self.recording.fork(ONE, TWO, time=200)
        self.switch(900, TWO, SLEEPING, ONE)
        self.switch(910, ONE, ZOMBIE, TWO)
        self.assertEqual(self.fold()[0], {"one": 0, "two": 10})

    def test_waits_whose_end_is_not_recorded_are_counted(self):
        self.switch(100, ONE, SLEEPING, IDLE)
        self.assertIn("--switch-events", self.fold(status=1)[1])
        self.switch(500, ONE, SLEEPING, TWO)
        self.switch(520, TWO, SLEEPING, ONE)
        weights, errors = self.fold()
        self.assertEqual(weights, {"one": 20, "two": 0})
        self.assertIn("1 of 2 waits weigh nothing", errors)
        self.assertIn("1 wait that had not ended", errors)

    def test_another_recording_gets_the_command_that_makes_the_right_one(self):
        self.recording = perf_data.Recording()
        self.assertIn("perf record -g -e context-switches -c 1 --switch-events", self.fold(status=2)[1])


class ContextSwitches(unittest.TestCase):
    switch_event, fold = MadeUp.switch_event, MadeUp.fold

    def setUp(self):
        self.recording = perf_data.Recording(perf_data.Event("context-switches", config=SW_CONTEXT_SWITCHES))
        self.recording.comm(ONE, "one", time=1)
        self.recording.comm(TWO, "two", time=1)

    def leave(self, time, thread, period=1):
        self.recording.sample(thread, [perf_data.USER, 0x1000], time=time, period=period)
        self.switch_event(time + 1, thread, MISC_SWITCH_OUT)

    def test_a_wait_ends_when_its_own_thread_is_back(self):
        self.leave(100, ONE)
        self.leave(110, IDLE)
        self.leave(130, TWO)
        self.switch_event(150, TWO)
        self.switch_event(400, ONE)
        weights, errors = self.fold()
        self.assertEqual(weights, {"one": 300, "two": 20})
        self.assertNotIn("wait", errors)
        self.assertEqual(weight_of(harness.in_perf(["-i", self.path], *OFF_CPU), "one"), 300)

    def test_switches_that_were_not_sampled_or_never_end_are_said(self):
        self.leave(100, ONE, period=5)
        self.assertIn("--switch-events", self.fold(status=1)[1])
        self.switch_event(400, ONE)
        self.assertRegex(self.fold()[1], "4 waits.*-c 1")

    def test_each_function_s_sleep_is_within_5_percent(self):
        harness.need_recording()
        path = harness.scratch() / "perf.data"
        sleeper = harness.build(harness.scratch() / "sleeper", DATA / "sleeper.c")
        done = harness.run("perf", "record", "-N", "-o", path, "-g", "-e", "context-switches:k", "-c", 1,
                           "--switch-events", sleeper, status=None)
        if done.returncode != 0:
            self.skipTest("switches can be recorded only with kernel.perf_event_paranoid at 1 or less")
        folded = harness.perfplug(*OFF_CPU, "-i", path)
        for function, time in slept(done.stdout).items():
            self.assertAlmostEqual(weight_of(folded, function) / time, 1, delta=0.05, msg=folded.stdout)


class PerfsOwn(unittest.TestCase):
    """From 6.16, the samples of `perf record --off-cpu` hold their thread, time and chain as raw data."""

    def recording(self, cut=None, **how):
        event = perf_data.Event("offcpu-time", perf_data.USUAL | perf_data.RAW, config=SW_BPF_OUTPUT)
        recording = perf_data.Recording(event, **how)
        recording.comm(ONE, "one")
        recording.comm(TWO, "two")
        payload = recording.pack("ii", ONE, ONE) + recording.words([12345, 3, perf_data.USER, 0xa0, 0xb0, 1])
        recording.sample(TWO, [perf_data.KERNEL, 0xffffffff81000000], raw=payload[:cut])
        return recording.write(harness.scratch() / "perf.data")

    def test_the_payload_stands_for_the_sample_before_and_after_repair(self):
        for big_endian in False, True:
            path = self.recording(big_endian=big_endian)
            harness.perfplug("repair", "-i", path, "-o", path.with_name("repaired"))
            for each in path, path.with_name("repaired"):
                done = harness.perfplug("script", "-i", each, "-F", "comm,period,ip")
                self.assertEqual(done.stdout.split(), ["one", "12345", "a0", "b0"])
                self.assertEqual(weight_of(harness.perfplug(*OFF_CPU, "-i", each), "one"), 12345)

    def test_a_short_payload_is_counted(self):
        self.assertIn("1 malformed record", harness.perfplug("folded", "-i", self.recording(cut=32)).stderr)


class SystemWide(unittest.TestCase):
    """record-probes made this recording."""

    @classmethod
    def setUpClass(cls):
        cls.path = harness.scratch() / "probes.data"
        cls.path.write_bytes(lzma.decompress((DATA / "probes.data.xz").read_bytes()))

    def test_kprobes_and_uprobes_read_as_in_perf(self):
        done = harness.perfplug("script", "-i", self.path, "-F", "event,trace")
        self.assertEqual(done.stdout, (DATA / "probes.script").read_text())

    def test_a_probe_s_arguments_filter_and_weigh(self):
        done = harness.perfplug("folded", "-i", self.path, "--weight", "milliseconds", "--where", 'why == "short"')
        self.assertEqual(weight_of(done, "sleeper"), 5 * 40)

    def test_off_cpu_time_is_what_the_program_slept(self):
        wanted = sum(slept((DATA / "probes.slept").read_text()).values())
        done = harness.perfplug(*OFF_CPU, "-i", self.path)
        self.assertAlmostEqual(weight_of(done, "sleeper") / wanted, 1, delta=0.01)
        self.assertEqual(weight_of(harness.in_perf(["-i", self.path], *OFF_CPU), "sleeper"), weight_of(done, "sleeper"))


@functools.cache
def can_trace():
    harness.need("perf", "unshare")
    command = "perf", "record", "-N", "-B", "-e", "sched:sched_switch", "-o", harness.scratch() / "probe.data", "true"
    return harness.run(*WITH_TRACEFS, *command, status=None).returncode == 0


class ThisKernel(unittest.TestCase):
    def setUp(self):
        if not can_trace():
            self.skipTest("recording tracepoints needs root, and a kernel with tracefs")
        self.path = harness.scratch() / "perf.data"

    def record(self, *arguments):
        return harness.run(*WITH_TRACEFS, "perf", "record", "-q", "-N", "--no-bpf-event", "-o", self.path, *arguments)

    def test_each_function_s_sleep_is_within_5_percent(self):
        sleeper = harness.build(harness.scratch() / "sleeper", DATA / "sleeper.c")
        wanted = slept(self.record("-g", "-e", "sched:sched_switch", "--switch-events", sleeper).stdout)
        done = harness.perfplug(*OFF_CPU, "-i", self.path)
        for function, time in wanted.items():
            self.assertAlmostEqual(weight_of(done, function) / time, 1, delta=0.05, msg=done.stdout)
        self.assertEqual(weight_of(harness.in_perf(["-i", self.path], *OFF_CPU), "sleeper"), weight_of(done, "sleeper"))

    def test_the_text_and_the_weights_are_perf_s(self):
        # perf's own plugins change the text of none of these.
        events = "raw_syscalls:*", "sched:sched_process_exec", "task:task_rename", "syscalls:sys_exit_read"
        self.record("-e", ",".join(events), "head", "-c", "10000", "/dev/zero")
        wanted = harness.run("perf", "script", "-i", self.path, "-F", "event,trace").stdout
        self.assertEqual(harness.perfplug("script", "-i", self.path, "-F", "event,trace").stdout, wanted)
        read = sum(int(line.split()[-1], 16) for line in wanted.splitlines() if "sys_exit_read" in line)
        done = harness.perfplug("folded", "-i", self.path, "-e", "syscalls:sys_exit_read", "--weight", "ret")
        self.assertEqual(weight_of(done, "head"), read)
        self.assertGreaterEqual(read, 10000)
