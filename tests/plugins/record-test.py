# SPDX-License-Identifier: MIT
"""`perfplug record` on programs whose call graphs are known."""
import collections
import contextlib
import functools
import os
import pathlib
import pty
import re
import shutil
import signal
import subprocess
import sys
import time

import harness
from recorded import CHAIN, DATA, FOREVER, THROUGH_PERF, Recorded, busy, wait_for


def setUpModule():
    harness.need_recording()


@functools.cache
def java_classes():
    harness.need("java", "javac")
    harness.run("javac", "-d", folder := harness.scratch(), DATA / "Chain.java")
    return folder


class Stacks(Recorded):
    def test_a_program_without_frame_pointers_has_whole_stacks_in_a_small_file(self):
        errors = self.perfplug("record", busy(), 400).stderr
        self.assert_mostly(f"^busy;_start;.*{CHAIN}")
        health = self.health()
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

    def test_standard_output_gets_the_pipe_format_even_if_it_is_a_file(self):
        with open(self.file, "wb") as output:
            self.perfplug("record", "-o", "-", busy(), 200, stdout=output)
        self.assertEqual(self.file.read_bytes()[:16], b"PERFILE2" + (16).to_bytes(8, sys.byteorder))
        with open(self.file, "rb") as stream:
            self.assertIn("middle", harness.run("perf", "script", "-i", "-", stdin=stream).stdout)

    def test_what_only_perf_knows_goes_through_perf(self):
        self.assertIn("running perf record", self.perfplug("record", "-v", THROUGH_PERF, busy(), 300).stderr)
        self.assert_mostly(f"^busy;_start;.*{CHAIN}")
        self.assertRegex(self.perf("script", "-G", "-F", "cpu"), r"\[\d+\]")

    def test_a_descriptor_is_appended_to(self):
        (log := self.folder / "log").write_bytes(b"earlier\n")
        with open(log, "ab") as opened:
            self.perfplug("record", "-o", f"/dev/fd/{opened.fileno()}", busy(), 200, pass_fds=[opened.fileno()])
        earlier, recording = log.read_bytes().split(b"\n", 1)
        self.assertEqual(earlier, b"earlier")
        self.assertIn(CHAIN.encode(), self.perfplug("folded", input=recording, text=False).stdout)

    def test_off_cpu_time_is_what_the_program_slept(self):
        sleeper = harness.build(self.folder / "sleeper", harness.DATA / "tracepoint/sleeper.c", "-fomit-frame-pointer")
        done = self.perfplug("record", "--off-cpu", "--no-bpf", sleeper)
        stacks = self.stacks("period")
        self.assertEqual(len(done.stdout.splitlines()), 2, done.stderr)
        for function, slept in map(str.split, done.stdout.splitlines()):
            weight = sum(weight for stack, weight in stacks.items() if f"main;{function};nap" in stack)
            self.assertAlmostEqual(weight / int(slept), 1, delta=0.05)
        self.assertEqual(sum(map(int, self.perf("script", "-G", "-F", "period").split())), sum(stacks.values()))
        self.assertEqual(sum(map(int, self.perf("script", "-G", "-F", "period", "--time", "0%-100%").split())),
                         sum(stacks.values()))

    def test_a_sleep_that_outlasts_the_recording_counts_to_its_end_by_any_clock(self):
        for clock in "monotonic", "realtime":
            start = time.monotonic_ns()
            self.perfplug("record", "--off-cpu", "-k", clock, "--duration", "0.6", "sleep", FOREVER)
            self.assertTrue(0.2e9 < sum(self.stacks("period").values()) < time.monotonic_ns() - start)


class Manners(Recorded):
    def test_the_command_keeps_its_streams_and_its_status(self):
        done = self.perfplug("record", "-q", "sh", "-c", "cat; echo problem >&2; exit 42", input="text", status=42)
        self.assertEqual((done.stdout, done.stderr), ("text", "problem\n"))
        self.perfplug("record", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)

    def test_the_command_inherits_nothing_of_ours(self):
        def as_in_the_background():
            for number in signal.SIGINT, signal.SIGQUIT, signal.SIGXFSZ, signal.SIGCHLD, signal.SIGPIPE:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            os.close(0)

        commands = (("grep", "-E", "^(Sig(Ign|Blk)|Umask|Cpus_allowed|NoNewPrivs)", "/proc/self/status"),
                    ("cat", "/proc/self/limits", "/proc/self/environ"), ("ls", "/proc/self/fd"), ("nice",))
        for start in None, as_in_the_background:
            for command in commands:
                how = {"preexec_fn": start, "env": {**self.home, **harness.installed_environment()}}
                with self.subTest(command=command, start=start):
                    self.assertEqual(harness.run("perfplug", "record", "-o", os.devnull, *command, **how).stdout,
                                     harness.run(*command, **how).stdout)

    def test_an_unknown_option_names_the_way_to_perf(self):
        self.assertIn("--perf-option=--sample-cpu", self.perfplug("record", "--sample-cpu", "true", status=2).stderr)
        self.assertIn("--perf-option=-z3", self.perfplug("record", "-z3", "true", status=2).stderr)

    def test_children_that_outlive_the_command_are_named(self):
        script = "/bin/true; sleep 100 >&- 2>&- & echo $!; until grep -qx sleep /proc/$!/comm; do sleep 0.02; done"
        done = self.perfplug("record", "sh", "-c", script)
        os.kill(pid := int(done.stdout), signal.SIGKILL)
        self.assertRegex(done.stderr, rf"still running.*: sleep \({pid}\);")

    def test_a_mistake_that_perf_refuses_is_no_signal(self):
        errors = self.perfplug("record", "-e", "no-such-event", "true", status=1).stderr
        self.assertRegex(errors, "perf ended with status .*no-such-event")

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

    def start_counting_signals(self):
        """The command notes each signal, and ends when the file `end` appears."""
        program = ("import os, signal, time\n"
                   "for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:\n"
                   "    signal.signal(number, lambda number, _: print(number, file=open('signals', 'a'), flush=True))\n"
                   "open('ready', 'w')\n"
                   "while not os.path.exists('end'): time.sleep(0.01)")
        for name in "ready", "end", "signals":
            (self.folder / name).unlink(missing_ok=True)
        return self.start_target(harness.PERFPLUG, "record", sys.executable, "-c", program)

    def test_a_signal_reaches_the_command_once_and_is_waited_for(self):
        for send, number in (os.kill, signal.SIGINT), (os.killpg, signal.SIGINT), (os.killpg, signal.SIGHUP):
            with self.subTest(send=send, number=number):
                recorder = self.start_counting_signals()
                send(recorder.pid, number)
                if send is os.kill:
                    self.assertTrue(any("waiting for" in line for line in recorder.stderr))
                else:
                    time.sleep(0.5)
                (self.folder / "end").touch()
                self.assertEqual(recorder.wait(), 0)
                self.assertEqual((self.folder / "signals").read_text(), f"{number:d}\n")

    def test_a_second_signal_ends_the_wait_and_not_the_command(self):
        recorder = self.start_counting_signals()
        recorder.send_signal(signal.SIGINT)
        wait_for((self.folder / "signals").exists)
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(), -signal.SIGINT)
        (self.folder / "end").touch()
        self.assertRegex(recorder.communicate(timeout=120)[1], "(?s)still running.*: python.*wrote perf.data")
        self.assertEqual((self.folder / "signals").read_text(), f"{signal.SIGINT:d}\n")

    def test_a_signal_of_another_kind_is_passed_on_too(self):
        recorder = self.start_counting_signals()
        for count, number in enumerate((signal.SIGINT, signal.SIGTERM), 1):
            recorder.send_signal(number)
            wait_for(lambda: (path := self.folder / "signals").exists() and len(path.read_text().split()) == count)
        (self.folder / "end").touch()
        self.assertEqual(recorder.wait(), 0)

    def test_a_terminal_s_hang_up_reaches_the_command(self):
        harness.need("setsid")
        ours, theirs = pty.openpty()
        recorder = subprocess.Popen(["setsid", "--ctty", harness.PERFPLUG, "record", "-q", busy(), str(FOREVER)],
                                    cwd=self.folder, stdin=theirs)
        self.addCleanup(self.end, recorder)
        os.close(theirs)
        self.wait_for_samples()
        os.close(ours)
        self.assertEqual(recorder.wait(timeout=60), 128 + signal.SIGHUP)

    def test_a_background_job_can_be_ended_with_sigint(self):
        recorder = self.start("perfplug", "record", busy(), FOREVER, env=harness.installed_environment(),
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
        self.wait_for_samples()
        recorder.send_signal(signal.SIGINT)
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


class EarlierFiles(Recorded):
    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def test_a_recording_becomes_old(self):
        self.perfplug("record", "true")
        earlier = self.file.read_bytes()
        self.perfplug("record", "true")
        self.assertEqual(self.files(), {"perf.data": self.file.read_bytes(), "perf.data.old": earlier})

    def test_what_the_user_would_miss_is_refused(self):
        (self.folder / "app.c").write_text("int main;")
        (self.folder / "notes.old").write_text("to do")
        for name in "kept", "notes":
            self.perfplug("record", "-o", name, "true")
        (self.folder / "kept").chmod(0o400)
        before = self.files()
        for words, cause in (("-o app.c true", "no recording"), ("-o notes true", "notes.old is no recording"),
                             ("-f -o app.c cat app.c", "an input"), ("-o kept true", "read-only")):
            done = harness.run(*harness.WITHOUT_PRIVILEGES, harness.PERFPLUG, "record", *words.split(), cwd=self.folder, status=2)
            self.assertIn(cause, done.stderr)
        self.assertEqual(self.files(), before)
        self.perfplug("record", "-f", "-o", "app.c", "true")
        self.assertEqual(self.files()["app.c.old"], b"int main;")

    def test_a_command_that_never_started_rotates_nothing(self):
        self.perfplug("record", "true")
        (script := self.folder / "saved-on-windows").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
        script.chmod(0o755)
        before = self.files()
        for options in [], [THROUGH_PERF]:
            self.assertIn("interpreter", self.perfplug("record", *options, script, status=127).stderr)
            self.assertEqual(self.files(), before)

    def test_two_runs_cannot_claim_one_file(self):
        command = "sh", "-c", "touch ran-$$; until test -e end; do sleep 0.02; done"
        runs = [self.start(harness.PERFPLUG, "record", *command) for _ in range(4)]
        wait_for(lambda: [run.poll() for run in runs].count(1) >= 3 and any(self.folder.glob("ran-*")))
        self.assertIn("another recording", self.perfplug("record", "true", status=1).stderr)
        (self.folder / "end").touch()
        self.assertEqual(sorted(run.wait() for run in runs), [0, 1, 1, 1])
        self.assertEqual([name[:4] for name in sorted(self.files())], ["end", "perf", "ran-"])

    def test_a_rotation_that_cannot_work_is_refused_at_once(self):
        self.perfplug("record", "true")
        (self.folder / "perf.data.old").mkdir()
        before = self.files()
        self.assertIn("is a folder", self.perfplug("record", "touch", "ran", status=1).stderr)
        self.assertEqual(self.files(), before)

    def test_a_link_is_written_through(self):
        (self.folder / "latest").symlink_to("perf.data")
        self.perfplug("record", "-o", "latest", "true")
        self.assertTrue((self.folder / "latest").is_symlink() and self.file.exists())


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

    def test_n_leaves_the_cache_alone_and_the_file_has_the_names(self):
        self.perfplug("record", "-N", "sh", "-c", f"cp {busy()} app; ./app 300; rm app")
        self.assertFalse((self.folder / ".debug").exists())
        self.assert_mostly(CHAIN, 0.5)

    def test_a_cache_that_cannot_be_written_is_said(self):
        self.file.with_name(".debug").write_text("no folder")
        self.assertIn("could not add to perf's build-id cache", self.perfplug("record", busy(), 100).stderr)
        self.assert_mostly(CHAIN, 0.5)

    def test_a_program_that_the_kernel_hides_is_named(self):
        (secret := pathlib.Path(shutil.copy(busy(), self.folder / "secret"))).chmod(0o111)
        done = harness.run(*harness.WITHOUT_PRIVILEGES, harness.PERFPLUG, "record", secret, 100, cwd=self.folder, status=None)
        if "no permission" in done.stderr:
            self.skipTest("a plain user may not record here")
        self.assertIn("no stacks of secret", done.stderr)
        self.assertNotIn("raise -F", done.stderr)
        self.assert_cpu_time(self.stacks("period")["[unattributed];[unsampled]"], 100e6, delta=20e6)

    def test_a_container_s_program_and_perf_map_outlive_it(self):
        container = "unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork"
        harness.need("unshare")
        if harness.run(*container, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not permitted")
        shutil.copy(busy(), self.folder)
        self.perfplug("record", *container, "sh", "-c", "mount -t tmpfs none /tmp && cp busy /tmp/app && /tmp/app 500 jit")
        self.assert_mostly(";generated", 0.7)


class Runtimes(Recorded):
    def test_a_javascript_leaf_in_its_prologue_has_its_true_caller(self):
        harness.need("node")
        program = ("function leaf(x) { return x + 1; } function middle(x) { return leaf(x) ^ leaf(x + 1); }"
                   "function outer() { let sum = 0; for (let i = 0; i < 1e4; i++) sum ^= middle(i); return sum; }"
                   "for (let i = 0; i < 20000; i++) outer();")
        self.perfplug("record", "node", "--no-turbo-inlining", "-e", program)
        callers = collections.Counter()
        for stack, count in self.stacks().items():
            if len(frames := stack.split(";")) > 2 and frames[-1] == "leaf":
                callers[re.search(r"\[missing\]|middle|$", frames[-2])[0]] += count
        self.assertGreater(callers["middle"], 0.9 * callers.total())
        self.assertLessEqual(callers[""], 0.01 * callers.total())

    def test_java_s_flag_is_heeded_in_the_environment_too(self):
        self.perfplug("record", "-g", "java", "-XX:-Inline", "-cp", java_classes(), "Chain", 700,
                      env={"JAVA_TOOL_OPTIONS": "-Dpassword=secret -XX:+PreserveFramePointer"})
        self.assertLess(self.health()["unchecked"], 0.1 * self.health()["samples"])
        self.assertNotIn(b"secret", self.file.read_bytes())

    def test_a_running_jvm_is_left_alone_and_its_own_flags_are_heeded(self):
        harness.need("jcmd")
        jvm = self.start_target("java", "-XX:-Inline", "-XX:+PreserveFramePointer", "-cp", java_classes(), "Chain", FOREVER)
        self.assertIn("Java have no names; record without -g", self.record_until_sampled("-g", "-p", jvm.pid))
        self.assertFalse(os.path.exists(f"/tmp/.java_pid{jvm.pid}"))  # its socket, had it been attached to
        harness.run("jcmd", jvm.pid, "Compiler.perfmap")
        self.file.unlink()
        self.assertNotIn("no names", self.record_until_sampled("-g", "-p", jvm.pid))
        jvm.terminate()
        jvm.wait()
        self.remove_perf_maps()
        self.assert_mostly("Chain.middle.*Chain.leaf", 0.4)
        self.assertIn(b"-XX:+PreserveFramePointer", self.command_line())
