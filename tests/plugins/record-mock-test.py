# SPDX-License-Identifier: MIT
"""`perfplug record` over a mock perf: its words to perf, and what a real one can't be made to do.

Each run has a --perf-option, so that our own sampler never records the whole machine."""
import json
import os
import re
import shutil
import unittest

import harness
import perf_data as pd

PID = 5_000_000  # above any real one
SWITCH, SWITCH_OUT, PREEMPTED = 14, 1 << 13, 1 << 14
NO_PERMISSION = "Error:\nAccess to performance monitoring is limited.\nperf_event_paranoid setting is 3"
NO_MEMORY = "Permission error mapping pages.\nConsider increasing /proc/sys/kernel/perf_event_mlock_kb"


def samples(count, event=pd.Event()):
    recording = pd.Recording(event)
    recording.comm(PID, "app")
    for number in range(count):
        recording.sample(PID, [pd.USER, 0x1000 + number])
        if number % 100 == 99:
            recording.finish_round()
    return recording


class Mocked(unittest.TestCase):
    def setUp(self):
        self.folder, self.tools = harness.scratch(), harness.scratch()
        shutil.copy(harness.DATA / "record/mock-perf", self.tools / "perf")

    def record(self, *words, stream=None, refusals=(), then="end", env=None, **how):
        (stream or samples(3)).write(self.tools / "stream", pipe=True)
        (self.tools / "plan.json").write_text(json.dumps({"refusals": refusals, "stream": "stream", "then": then}))
        (self.tools / "log").write_text("")
        done = harness.perfplug("record", "--perf-option=--mock", *words, cwd=self.folder,
                                env={"PATH": f"{self.tools}:{os.environ['PATH']}", **(env or {})}, **how)
        self.tries = (self.tools / "log").read_text().splitlines()
        return done

    def stored(self):
        """The number of samples in perf.data, for us and for stock perf."""
        done = harness.perfplug("folded", "--weight", "samples", cwd=self.folder)
        count = sum(harness.folded_stacks(done.stdout).values())
        harness.need("perf")
        self.assertEqual(len(harness.run("perf", "script", "-G", "-F", "tid", "-i", self.folder / "perf.data").stdout.split()), count)
        return count


class Options(Mocked):
    def test_perf_s_options_pass_through(self):
        for words in ("-a", "-C 0,2", "-u nobody", f"-t {os.getpid()}", "-G web", "-a -e cycles:u -e faults", "-a -F 77", "-a -c 1000",
                      "-a --call-graph lbr", "-a -g", "-a -m 8M", "-a -k boottime", "-a -i", "-a -d"):
            with self.subTest(words):
                self.record(*words.split())
                self.assertIn(f" {words.removeprefix('-a ')} ", self.tries[-1])
                self.assertNotIn(" -p ", self.tries[-1])

    def test_the_user_s_choice_replaces_ours(self):
        self.record("-a")
        self.assertRegex(self.tries[-1], r"-e (cycles|cpu-clock) -F \d+ --call-graph dwarf,\d+ -m \d+ .* -o -$")
        for words, ours in (("-c 10", "-F"), ("-g", "dwarf"), ("-e faults", "-e c"), ("-e sched:sched_switch", "-F")):
            self.record("-a", *words.split())
            self.assertNotIn(ours, self.tries[-1])

    def test_a_control_group_needs_no_a(self):
        self.record("-G", "web")
        self.assertRegex(self.tries[-1], "-e .* -G web -a ")

    def test_v_prints_the_line(self):
        self.assertIn("running perf record -e faults", self.record("-v", "-a", "-e", "faults").stderr)

    def test_any_other_word_can_be_passed_on(self):
        self.record("-a", "--perf-option=--sample-cpu")
        self.assertIn(" --sample-cpu ", self.tries[-1])

    def test_a_perf_that_never_answers_holds_nothing_up(self):
        self.assertEqual(self.record("echo", "ran", then="ignore").stdout, "ran\n")
        self.assertLess(int((self.tools / "pings").read_text()), 250)  # waiting for an answer would make it 500

    def test_an_interrupted_start_is_no_success_and_changes_nothing(self):
        (self.folder / "perf.data").write_text("earlier")
        for then, status in ("interrupt", -2), ("interrupt at once", 130):
            self.record("touch", "ran", then=then, status=status)
            self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["earlier"])

    def test_the_command_s_options_are_not_ours(self):
        for words in (["echo"], ["--", "echo"], ["-F", "99", "echo"]):
            self.assertEqual(self.record(*words, "-F", "--help", "--", then="wait").stdout, "-F --help --\n")

    def test_mistakes_are_refused_before_perf_runs(self):
        for words, status, message in (([], 2, "Give a command"), (["--duration", "soon", "-a"], 2, "such as 10"),
                                       (["-p", "x"], 2, "process ids"), (["-p", ""], 2, "process ids"),
                                       (["-p", "1", "-p", "2"], 2, "one list"), (["--time", "1,2", "-a"], 2, "--duration"),
                                       (["-p", PID], 1, "no such process"),
                                       (["absent-program"], 127, "no such program"), (["/"], 126, "no program"),
                                       (["-a", "-o", "absent/file"], 1, "cannot write absent/file"),
                                       (["-a", "-o", self.tools], 1, "Is a directory")):
            self.assertIn(message, self.record(*words, status=status).stderr)
            self.assertEqual(self.tries, [])
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_program_is_not_written_over(self):
        shutil.copy(shutil.which("true"), self.folder / "app")
        self.assertIn("is a program", self.record("-o", "app", "./app", status=2).stderr)

    def test_a_terminal_gets_no_recording(self):
        self.assertIn("terminal", self.record("-a", "-o", "-", stdout=harness.terminal(self), status=2).stderr)


class Refusals(Mocked):
    def test_no_permission_gives_the_remedy_and_changes_nothing(self):
        (self.folder / "perf.data").write_text("earlier")
        done = self.record("touch", "ran", refusals=[("", NO_PERMISSION)], status=1)
        self.assertRegex(done.stderr, "no permission.*perf_event_paranoid")
        self.assertEqual(os.listdir(self.folder), ["perf.data"])
        self.assertEqual((self.folder / "perf.data").read_text(), "earlier")

    def test_the_kernel_is_left_out_if_need_be(self):
        self.assertIn("time in the kernel is left out", self.record("-a", refusals=[("^(?!.*--all-user)", NO_PERMISSION)]).stderr)

    def test_buffers_shrink_until_they_may_be_locked(self):
        done = self.record("-a", refusals=[(r"-m (?!(2|32) )", NO_MEMORY)])
        self.assertRegex(done.stderr, "buffers of 128 KiB.*ulimit -l")
        self.assertIn("ulimit -l", self.record("-a", refusals=[("", NO_MEMORY)], status=1).stderr)

    def test_an_old_kernel_does_without_build_ids_in_maps(self):
        self.record("-a", refusals=[("buildid-mmap", "Failed: no support to record build id in mmap events")])
        self.assertEqual(self.stored(), 3)

    def test_any_other_refusal_is_quoted_harmlessly(self):
        errors = self.record("-a", refusals=[("", "event syntax \x1b[2J error")], status=1).stderr
        self.assertIn(r"event syntax \x1b[2J error", errors)

    def test_no_perf_names_the_package(self):
        for name in "sed", "dirname", "basename", "ls":  # for libtool's wrapper
            (self.folder / name).symlink_to(shutil.which(name))
        self.assertIn("linux-perf", self.record("-a", env={"PATH": self.folder}, status=1).stderr)


class Accidents(Mocked):
    def test_what_a_dead_perf_recorded_is_kept(self):
        done = self.record("-a", stream=samples(250), then="die", status=1)
        self.assertRegex(done.stderr, "perf died of signal 9.*is kept")
        self.assertEqual(self.stored(), 250)

    def test_the_command_outlives_a_dead_perf(self):
        done = self.record("sh", "-c", f"kill -9 $(cat {self.tools}/pid); sleep 0.3; echo done; exit 7", then="wait", status=7)
        self.assertEqual(done.stdout, "done\n")
        self.assertIn("perf died of signal 9", done.stderr)

    def test_a_full_disk_leaves_a_whole_file(self):
        done = self.record("-a", stream=samples(5000), then="wait", status=1,
                           preexec_fn=harness.disk_full_at(100_000))
        self.assertRegex(done.stderr, "perf.data: .*File too large.*make room")
        self.assertGreater(self.stored(), 900)

    def test_lost_samples_are_said_even_with_q(self):
        stream = samples(3)
        stream.add_timed(pd.LOST, stream.words([100, 41]))
        self.assertIn("lost 41 samples", self.record("-qa", stream=stream).stderr)
        self.assertIn("3 samples, 41 lost", self.record("-a", stream=stream).stderr)

    def test_a_filter_does_not_raise_the_lost_share(self):
        stream = samples(90)
        stream.comm(PID + 1, "other")
        for _ in range(5):
            stream.sample(PID + 1, [pd.USER, 0x1000])
        stream.add_timed(pd.LOST, stream.words([100, 5]))
        self.record("-a", "--comms", "other", stream=stream)
        self.assertRegex(harness.perfplug("health", cwd=self.folder).stdout, r"\b5.0% .*lost")

    def test_a_recording_without_samples_gives_its_true_cause(self):
        self.assertIn("raise -F", self.record("-a", stream=samples(0)).stderr)
        self.assertIn("passed the filters", self.record("-a", "--comms", "none", stream=samples(3)).stderr)
        (stream := samples(0)).add_timed(pd.LOST, stream.words([100, 41]))
        self.assertNotIn("raise -F", self.record("-a", stream=stream).stderr)

    def test_help_gives_each_spelling_one_meaning(self):
        spellings = re.findall(r"(?m)^ +(?:(-\w), )?(--[\w-]+)", self.record("--help").stdout)
        words = [word for pair in spellings for word in pair if word]
        self.assertIn("--vmlinux", words)
        self.assertEqual(len(words), len(set(words)))

    def test_memory_does_not_grow_with_the_stacks(self):
        stream = samples(100_000)
        self.record("-a", "--max-memory", 16, stream=stream)
        self.assertEqual(self.stored(), 100_000)
        harness.perfplug("folded", "--max-memory", 16, cwd=self.folder, status=1)


class Sleeps(Mocked):
    def test_a_stack_weighs_its_time_asleep(self):
        stream = samples(0, pd.Event("offcpu-time", config=3))

        def at(milliseconds):
            return stream.time + milliseconds * 1_000_000

        def leave(time, address, misc=0, pid=PID):
            stream.sample(pid, [pd.USER, address], time=at(time) - 1)
            stream.add_timed(SWITCH, b"", SWITCH_OUT | misc, pid, time=at(time))

        def wake(time):
            stream.add_timed(SWITCH, b"", 0, PID, time=at(time))

        leave(100, 0xa)
        leave(110, 0xe, pid=0)  # the idle task
        wake(400)
        leave(500, 0xb, PREEMPTED)
        wake(600)
        leave(700, 0xc)  # its wake-up was lost
        stream.add_timed(SWITCH, b"", SWITCH_OUT, PID, time=at(800))
        wake(900)
        leave(1000, 0xd)  # sleeps on
        stream.comm(PID + 1, "other", time=at(1050))
        self.record("-a", "--off-cpu", "-k", "boottime", stream=stream)
        done = harness.perfplug("script", "-F", "period,ip", "-G", cwd=self.folder)
        self.assertEqual(done.stdout.split(), ["300000000", "a", "50000000", "d"])
