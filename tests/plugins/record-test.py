# SPDX-License-Identifier: MIT
"""`perfplug record` over the real perf, on programs whose call graphs are known."""
import contextlib
import functools
import json
import os
import pathlib
import pty
import re
import shutil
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


def setUpModule():
    harness.need_recording()


@functools.cache
def busy(*flags):
    return harness.build(harness.scratch() / "busy", DATA / "busy.c", "-fomit-frame-pointer", *flags)


@functools.cache
def java_classes():
    harness.need("java", "javac", "jcmd")
    harness.run("javac", "-d", folder := harness.scratch(), DATA / "Chain.java")
    return folder


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("it never happened")
        time.sleep(0.02)


class Recorded(unittest.TestCase):
    def setUp(self):
        self.folder = harness.scratch()
        self.file = self.folder / "perf.data"
        self.home = {"HOME": str(self.folder)}

    def perfplug(self, *words, env=None, **how):
        return harness.perfplug(*words, cwd=self.folder, env={**self.home, **(env or {})}, **how)

    def perf(self, command, *words):
        return harness.run("perf", command, "-i", self.file, *words, env=self.home).stdout

    def start(self, *words, **how):
        how = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **how}
        process = subprocess.Popen(list(map(str, words)), cwd=self.folder, env={**os.environ, **self.home},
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

    def assert_mostly(self, pattern, share=0.8):
        stacks = self.stacks()
        matching = sum(count for stack, count in stacks.items() if re.search(pattern, stack))
        self.assertGreater(matching, share * sum(stacks.values()), str(stacks)[:3000])

    def remove_perf_maps(self):
        for pid in set(self.perf("script", "-G", "-F", "pid").split()):
            pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)

    def command_line(self):
        return pd.take_apart(self.file.read_bytes()).sections[FEATURE_COMMAND_LINE]


class Stacks(Recorded):
    def test_a_program_without_frame_pointers_has_whole_stacks_in_a_small_file(self):
        errors = self.perfplug("record", busy(), 400).stderr
        self.assert_mostly(f"^busy;_start;.*{CHAIN}")
        health = json.loads(self.perfplug("health", "--json").stdout)
        self.assertGreater(health["whole"] + health["mended"], 0.97 * health["samples"])
        self.assertRegex(errors, rf"wrote perf.data .*: {health['samples']} samples, \d+ lost, .*% trusted\n"
                                 r".*perfplug flamegraph\n$")
        self.assertLess(self.file.stat().st_size, 20_000 + 300 * health["samples"])
        self.assertEqual(self.file.stat().st_mode & 0o777, 0o600)
        in_perf = re.findall(r"leaf\s+\w+ middle\s+\w+ outer\s+\w+ main", self.perf("script", "-F", "ip,sym", "--no-inline"))
        self.assertEqual(len(in_perf), sum(count for stack, count in self.stacks().items() if CHAIN in stack))

    def test_time_in_percent_selects_as_in_perf(self):
        self.perfplug("record", busy(), 300)
        everything = self.perf("script", "-G", "-F", "time").split()
        self.assertEqual(self.perf("script", "-G", "-F", "time", "--time", "0%-100%").split(), everything)
        half = self.perf("script", "-G", "-F", "time", "--time", "0%-50%").split()
        self.assertTrue(0 < len(half) < len(everything))
        self.assertEqual(self.perfplug("script", "-F", "time", "--time", "0%-50%").stdout.split(), half)

    def test_children_are_recorded_and_our_own_code_is_not(self):
        self.perfplug("record", "sh", "-c", f"{busy()} 200; true")
        self.assert_mostly(CHAIN, 0.7)
        self.assertNotIn("libperfplug", self.perf("script", "--show-mmap-events"))

    def test_the_recording_can_be_piped(self):
        done = self.perfplug("record", "-o", "-", "sh", "-c", f"echo chatter; exec {busy()} 200", text=False)
        self.assertIn(b"chatter\n", done.stderr)
        self.assertIn(CHAIN.encode(), self.perfplug("folded", input=done.stdout, text=False).stdout)

    def test_a_descriptor_is_appended_to(self):
        (log := self.folder / "log").write_bytes(b"earlier\n")
        with open(log, "ab") as opened:
            self.perfplug("record", "-o", f"/dev/fd/{opened.fileno()}", busy(), 200, pass_fds=[opened.fileno()])
        earlier, recording = log.read_bytes().split(b"\n", 1)
        self.assertEqual(earlier, b"earlier")
        self.assertIn(CHAIN.encode(), self.perfplug("folded", input=recording, text=False).stdout)

    def test_off_cpu_time_is_what_the_program_slept(self):
        sleeper = harness.build(self.folder / "sleeper", harness.DATA / "tracepoint/sleeper.c", "-fomit-frame-pointer")
        done = self.perfplug("record", "--off-cpu", sleeper, status=None)
        if "no permission" in done.stderr:
            self.skipTest("switches can be recorded only with kernel.perf_event_paranoid at 1 or less")
        stacks = self.stacks("period")
        self.assertEqual(len(done.stdout.splitlines()), 2, done.stderr)
        for function, slept in map(str.split, done.stdout.splitlines()):
            weight = sum(weight for stack, weight in stacks.items() if f"main;{function};nap" in stack)
            self.assertAlmostEqual(weight / int(slept), 1, delta=0.05)
        self.assertEqual(sum(map(int, self.perf("script", "-G", "-F", "period").split())), sum(stacks.values()))
        self.assertEqual(sum(map(int, self.perf("script", "-G", "-F", "period", "--time", "0%-100%").split())),
                         sum(stacks.values()))


class Manners(Recorded):
    def test_the_command_keeps_its_streams_and_its_status(self):
        done = self.perfplug("record", "-q", "sh", "-c", "cat; echo problem >&2; exit 42", input="text", status=42)
        self.assertEqual((done.stdout, done.stderr), ("text", "problem\n"))
        self.perfplug("record", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)

    def test_the_command_inherits_nothing_of_ours(self):
        command = "sh", "-c", "ls /proc/self/fd; grep -E '^Sig(Ign|Blk)' /proc/self/status; ulimit -n; ulimit -l"
        self.assertEqual(self.perfplug("record", *command).stdout, harness.run(*command).stdout)

    def test_a_mistake_that_perf_refuses_is_no_signal(self):
        errors = self.perfplug("record", "-e", "no-such-event", "true", status=1).stderr
        self.assertRegex(errors, "perf ended with status .*no-such-event")

    def test_an_earlier_file_becomes_old(self):
        self.file.write_text("earlier")
        self.perfplug("record", "true")
        self.assertEqual((self.folder / "perf.data.old").read_text(), "earlier")
        self.assertEqual({path.name for path in self.folder.iterdir()} - {".debug"}, {"perf.data", "perf.data.old"})

    def test_a_signal_leaves_a_whole_file_and_an_attached_process_running(self):
        target = self.start_target(busy(), FOREVER)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            self.file.unlink(missing_ok=True)
            recorder = self.start(harness.PERFPLUG, "record", "-p", target.pid)
            self.wait_for_samples()
            os.killpg(recorder.pid, number)
            self.assertEqual(recorder.wait(), 0)
            self.assertIsNone(target.poll())
            self.assert_mostly(CHAIN)
            self.assertIn(str(busy()), self.perf("buildid-list"))

    def test_sigterm_reaches_the_command(self):
        recorder = self.start(harness.PERFPLUG, "record", busy(), FOREVER)
        self.wait_for_samples()
        recorder.terminate()
        self.assertEqual(recorder.wait(), 128 + signal.SIGTERM)
        self.assert_mostly(CHAIN)

    def test_a_command_that_ignores_the_signal_gets_sigterm(self):
        recorder = self.start(harness.PERFPLUG, "record", "sh", "-c", f"trap '' HUP; exec {busy()} {FOREVER}")
        self.wait_for_samples()
        recorder.send_signal(signal.SIGHUP)
        self.assertEqual(recorder.wait(), 128 + signal.SIGTERM)

    def test_sigkill_leaves_a_readable_file_and_the_command_running(self):
        script = f"{busy()} {FOREVER} & until test -e killed; do sleep 0.1; done; kill $!; touch outlived"
        recorder = self.start(harness.PERFPLUG, "record", "sh", "-c", script)
        self.wait_for_samples()
        recorder.kill()
        recorder.wait()
        (self.folder / "killed").touch()
        wait_for((self.folder / "outlived").exists)
        self.assertIn(CHAIN, self.perfplug("folded").stdout)

    def test_duration_ends_a_command_but_not_an_attached_process(self):
        self.perfplug("record", "--duration", "200ms", "sleep", FOREVER)
        target = self.start_target(busy(), FOREVER)
        self.perfplug("record", "--duration", "0.2", "-t", target.pid)
        self.assertIsNone(target.poll())

    def test_the_recording_ends_with_an_attached_process(self):
        target = self.start_target(busy(), FOREVER)
        recorder = self.start(harness.PERFPLUG, "record", "-p", target.pid)
        self.wait_for_samples()
        target.kill()
        self.assertEqual(recorder.wait(timeout=120), 0)

    def test_a_terminal_shows_the_counts_and_its_ctrl_c_ends_all(self):
        harness.need("setsid")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        command = "sh", "-c", f"read word </dev/tty && echo got $word && exec {busy()} {FOREVER}"
        recorder = subprocess.Popen(["setsid", "--ctty", harness.PERFPLUG, "record", *command], cwd=self.folder,
                                    stdin=theirs, stdout=theirs, stderr=theirs)
        self.addCleanup(self.end, recorder)
        os.close(theirs)
        os.write(ours, b"it\n")
        shown = b""
        while not re.search(rb"(?s)got it.*\[\d{3,} samples, \d+ lost, [\d.]+% trusted\]", shown):
            shown += os.read(ours, 4096)
        os.write(ours, b"\x03")
        with contextlib.suppress(OSError):  # once all have closed the terminal
            while text := os.read(ours, 4096):
                shown += text
        self.assertEqual(recorder.wait(), -signal.SIGINT)  # or else a shell's loop would go on
        self.assertIn(b"next: perfplug flamegraph", shown)
        self.assert_mostly(CHAIN)


class Binaries(Recorded):
    def test_names_outlive_a_rebuild_and_a_deletion(self):
        self.perfplug("record", "sh", "-c", f"for app in {busy()} {busy('-DLEAF=other')}; do "
                                            "cp $app app; ./app 300; rm app; done")
        self.assert_mostly(CHAIN, 0.3)
        self.assert_mostly("main;outer;middle;other", 0.3)

    def test_a_program_that_was_deleted_before_is_cached_for_perf_too(self):
        target = self.start_target(shutil.copy(busy(), self.folder / "app"), FOREVER)
        (self.folder / "app").unlink()
        self.record_until_sampled("-p", target.pid)
        self.end(target)
        target.wait()
        self.assert_mostly(CHAIN)
        self.assertIn(" middle\n", self.perf("script", "-F", "ip,sym"))

    def test_n_leaves_the_cache_alone_and_says_what_that_costs(self):
        errors = self.perfplug("record", "-N", "sh", "-c", f"cp {busy()} app; ./app 300; rm app").stderr
        self.assertFalse((self.folder / ".debug").exists())
        self.assertRegex(errors, "/app .*no names.*without -N")

    def test_a_cache_that_cannot_be_written_is_said(self):
        self.file.with_name(".debug").write_text("no folder")
        self.assertIn("could not add to perf's build-id cache", self.perfplug("record", busy(), 100).stderr)
        self.assert_mostly(CHAIN, 0.5)

    def test_a_container_s_program_and_perf_map_outlive_it(self):
        container = "unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork"
        harness.need("unshare")
        if harness.run(*container, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not permitted")
        shutil.copy(busy(), self.folder)
        self.perfplug("record", *container, "sh", "-c", "mount -t tmpfs none /tmp && cp busy /tmp/app && /tmp/app 500 jit")
        self.assert_mostly(";generated", 0.7)


class Runtimes(Recorded):
    def environment(self, *options, **variables):
        text = self.perfplug("record", *options, "env", env=variables).stdout
        return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)

    def test_flags_are_added_to_the_user_s_own(self):
        got = self.environment(JAVA_TOOL_OPTIONS="-Dpassword=secret", NODE_OPTIONS="--no-warnings")
        self.assertRegex(got["JAVA_TOOL_OPTIONS"], r"-XX:\+PreserveFramePointer.* -Dpassword=secret$")
        self.assertRegex(got["NODE_OPTIONS"], "--perf-basic-prof .* --no-warnings$")
        self.assertEqual(got["PYTHONPERFSUPPORT"], "1")
        self.assertIn(b"-XX:+PreserveFramePointer", self.command_line())
        self.assertNotIn(b"secret", self.file.read_bytes())

    def test_the_user_can_refuse_some_or_all(self):
        got = self.environment(JAVA_TOOL_OPTIONS="-XX:-PreserveFramePointer", PYTHONPERFSUPPORT="0")
        self.assertEqual(got["PYTHONPERFSUPPORT"], "0")
        self.assertNotIn(b"PreserveFramePointer", self.command_line())
        self.assertEqual(self.environment("--no-runtime-flags", NODE_OPTIONS="--no-warnings")["NODE_OPTIONS"], "--no-warnings")

    def test_sampled_jit_names_are_kept_in_the_file_and_in_its_copies(self):
        self.perfplug("record", busy(), 300, "jit")
        self.remove_perf_maps()
        self.assert_mostly(";generated")
        self.assertNotIn(b"never_sampled", self.file.read_bytes())
        self.perfplug("repair", "-o", "copy")
        (self.folder / "copy").rename(self.file)
        self.assert_mostly(";generated")

    def test_node_names_its_functions_and_leaves_no_log(self):
        harness.need("node")
        self.perfplug("record", "node", "--no-turbo-inlining", DATA / "chain.js")
        self.remove_perf_maps()
        self.assert_mostly("outer .*middle .*leaf ", 0.4)
        self.assertEqual(list(self.folder.glob("*.log")), [])

    def test_short_runs_of_node_leave_no_log_in_another_folder(self):
        harness.need("node")
        self.perfplug("record", "sh", "-c", "mkdir sub; cd sub; node -e 1; node -e 1; node -e 1; sleep 2")
        self.remove_perf_maps()
        self.assertEqual(list(self.folder.glob("**/*.log")), [])

    def test_java_names_its_methods(self):
        self.perfplug("record", "java", "-XX:-Inline", "-cp", java_classes(), "Chain", 1000)
        self.remove_perf_maps()
        self.assert_mostly("Chain.outer.*Chain.middle.*Chain.leaf", 0.4)

    def test_a_running_jvm_is_asked_for_its_names(self):
        jvm = self.start_target("java", "-XX:-Inline", "-XX:+PreserveFramePointer", "-cp", java_classes(), "Chain", FOREVER)
        self.assertIn("with jcmd", self.record_until_sampled("-p", jvm.pid))
        jvm.terminate()
        jvm.wait()
        self.remove_perf_maps()
        self.assert_mostly("Chain.middle.*Chain.leaf", 0.4)
        self.assertIn(b"-XX:+PreserveFramePointer", self.command_line())
