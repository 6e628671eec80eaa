# SPDX-License-Identifier: MIT
"""`perfplug record` on a JIT that lists its code in a perf map or a jitdump, and on runtimes that it can't read."""
import contextlib
import functools
import os
import pathlib
import re
import shutil
import signal

import harness
from recorded import DATA, THROUGH_PERF, Recorded, wait_for

WHOLE = ";_start;.*;run;caller;"


def setUpModule():
    harness.need_recording()


@functools.cache
def jit(frames="-fomit-frame-pointer", *flags):
    return harness.build(harness.scratch() / "jit", DATA / "jit.c", frames, "-pthread", *flags)


class WithMaps(Recorded):
    def record(self, *words, **how):
        errors = self.perfplug("record", *words, **how).stderr
        self.remove_perf_maps()
        return errors

    def record_and_keep_alive(self, *words):
        """The program runs until the recorder has come to its samples. A map has no code, so that is read from memory."""
        recorder = self.start(harness.PERFPLUG, "record", *words, "until=go")
        self.wait_for_samples()
        (self.folder / "go").touch()
        errors = recorder.communicate(timeout=120)[1]
        self.assertEqual(recorder.returncode, 0, errors)

    def after_shell(self, script, *steps):
        """$MAP is the map that the JIT will have. perf would choke on some, so it isn't asked for the pid."""
        result = self.perfplug("record", "sh", "-c", f'MAP=/tmp/perf-$$.map; echo $MAP; {script}; exec "$@"', "sh", jit(), *steps)
        os.remove(result.stdout.strip())
        return result.stderr

    def assert_trusted(self):
        health = self.health()
        self.assertGreater(health["whole"] + health["mended"], 0.9 * health["samples"])


class Listed(WithMaps):
    def test_a_map_names_code_and_its_bytes_lead_to_its_callers(self):
        self.record_and_keep_alive(jit(), *"map load=one list".split())
        text = re.compile(r"\w+ (?:caller|one)\+0x\w+ \(/tmp/perf-\d+\.map\)")
        by_perf = text.findall(self.perf("script"))
        self.remove_perf_maps()
        self.assert_mostly(WHOLE + "one$")
        self.assert_trusted()
        self.assertTrue(by_perf)
        self.assertEqual(text.findall(self.perfplug("script").stdout), by_perf)
        self.assertNotIn(b"never_sampled", self.file.read_bytes())

    def test_a_dump_gives_lines_and_follows_code_that_moves(self):
        self.record(jit(), *"dump load=one list run=80 move run=80".split())
        next(self.folder.glob("jit-*.dump")).unlink()
        self.assert_mostly(WHOLE + "one$")
        self.assert_trusted()
        lines = set(re.findall(r" (caller|one)\n\s*(\S+)", self.perfplug("script", "-F", "ip,sym,srcline").stdout))
        self.assertEqual(lines, {("caller", "app.toy:10"), ("one", "app.toy:20")})

    def assert_named_by_time(self, *words, again=()):
        recorder = self.start(harness.PERFPLUG, "record", *words, "load=early", "list", "until=go", "load=late", *again, "list", "run=150")
        self.wait_for_samples()
        (self.folder / "go").touch()
        self.assertEqual(recorder.wait(), 0)
        self.remove_perf_maps()
        for name in "early", "late":
            leaves = [(stack.split(";")[-1], count) for stack, count in self.stacks().items() if re.match(f"{name};.*;caller;", stack)]
            self.assertGreater(sum(count for leaf, count in leaves if leaf == name), 0.8 * sum(count for _, count in leaves), name)

    def test_a_reused_address_is_named_by_the_time_of_its_line(self):
        self.assert_named_by_time(jit(), "map")

    def test_a_map_may_be_written_anew(self):
        self.assert_named_by_time(jit(), "map", again=["map"])

    def test_a_reused_address_is_named_by_a_dump_s_time_whatever_the_clock(self):
        self.assert_named_by_time("-k", "realtime", jit(), "dump")

    def test_through_perf_the_clock_is_unknown(self):
        self.record(THROUGH_PERF, jit(), *"dump load=one list run=150".split())
        self.assert_mostly(WHOLE + "one$")

    def test_the_kernel_s_chain_is_named_and_so_is_a_pipe(self):
        self.record("-g", jit("-fno-omit-frame-pointer"), *"dump load=one list run=100".split())
        self.assert_mostly(";run;(caller;|\\[missing\\];)?one$")
        with self.file.open("wb") as pipe:
            self.start(harness.PERFPLUG, "record", "-o", "-", jit(), *"dump load=two list run=100".split(), stdout=pipe).wait()
        self.assert_mostly(WHOLE + "two$")

    def test_code_in_a_file_that_is_no_elf_is_named(self):
        self.assertNotIn("code.dll", self.record(jit(), *"dump file load=one list run=100".split()))
        self.assert_mostly(WHOLE + "one$")

    def test_a_child_has_its_parent_s_code(self):
        self.record(jit(), *"dump load=one list fork run=150".split())
        self.assert_mostly(WHOLE + "one$")

    def test_what_is_listed_at_exit_is_named_in_the_file_and_in_its_copies(self):
        for steps in "load=one until=go map list", "dump load=one until=go list":
            self.setUp()
            recorder = self.start(harness.PERFPLUG, "record", jit(), *steps.split())
            self.wait_for_samples()
            (self.folder / "go").touch()
            recorder.wait()
            self.remove_perf_maps()
            self.assertNotIn(b"never_sampled", self.file.read_bytes())
            self.perfplug("repair", "-o", "copy")
            (self.folder / "copy").rename(self.file)
            self.assert_mostly(";one$")

    def test_a_container_s_dump_is_found(self):
        container = "unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork"
        harness.need("unshare")
        if harness.run(*container, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not permitted")
        shutil.copy(jit(), self.folder)
        go = "/proc/self/fd/3/go"
        recorder = self.start(harness.PERFPLUG, "record", *container, "sh", "-c",
                              f"exec 3<. && mount -t tmpfs none /mnt && cp jit /mnt && cd /mnt && ./jit dump load=one list until={go}")
        self.wait_for_samples()
        (self.folder / "go").touch()
        recorder.wait()
        self.assert_mostly(";caller;one$", 0.7)

    def test_a_process_is_freed_though_its_last_thread_was_not_its_main_one(self):
        def open_dumps():
            with contextlib.suppress(FileNotFoundError):
                return sum(os.readlink(link).endswith(".dump") for link in pathlib.Path(f"/proc/{recorder.pid}/fd").iterdir())

        recorder = self.start(harness.PERFPLUG, "record", "sh", "-c",
                              '"$0" dump load=one list thread until=go; "$0" load=two until=end', jit())
        wait_for(lambda: open_dumps() == 1)
        (self.folder / "go").touch()
        wait_for(lambda: open_dumps() == 0)
        self.assertIsNone(recorder.poll())
        recorder.send_signal(signal.SIGINT)


class UnknownVersion(WithMaps):
    """The program has the symbol by which V8 is known, and nothing else of it."""

    def record_steps(self, steps, *flags):
        program = jit("-fno-omit-frame-pointer", "-Wl,--defsym,_ZN2v87Isolate10GetCurrentEv=main")
        return self.record(program, *steps.split(), *flags)

    def test_its_gaps_are_counted(self):
        errors = self.record_steps("load=one run=100")
        gaps = sum(count for stack, count in self.stacks().items() if "[missing]" in stack)
        self.assertRegex(errors, rf"frames of Node.js could not all be read in {gaps} of its \d+ samples")

    def test_a_map_takes_the_place_of_the_gaps(self):
        self.assertNotIn("could not all be read", self.record_steps("map load=one list run=100"))
        self.assert_mostly(WHOLE + "one$")

    def test_so_does_one_that_is_promised_for_its_exit(self):
        self.assertNotIn("could not all be read", self.record_steps("load=one run=100 map list", "--perf-basic-prof"))
        self.assert_mostly(";one$")


class Untrusted(WithMaps):
    def test_bad_lines_are_skipped_and_a_damaged_dump_is_told_of(self):
        self.record_and_keep_alive(jit(), *"map junk load=one list junk".split())
        self.remove_perf_maps()
        self.assert_mostly(WHOLE + "one$")
        self.assertRegex(self.record(jit(), *"dump load=one list junk run=100".split()), r"jit-\d+\.dump: it is damaged at byte \d+")
        self.assert_mostly(WHOLE + "one$")

    def test_a_link_a_pipe_and_an_earlier_process_s_map_are_not_read(self):
        for script in ("echo 0 7fffffffffffffff foreign >all; ln -s $PWD/all $MAP", "mkfifo $MAP",
                       "echo 0 7fffffffffffffff foreign >$MAP; touch -d yesterday $MAP"):
            self.after_shell(script.replace("foreign", "for''eign"), "load=one", "run=60")
            self.assertNotIn(b"foreign", self.file.read_bytes())

    def test_a_line_is_read_only_when_whole_or_last(self):
        self.after_shell("printf '0 7fffffffffffffff all' >$MAP", "load=one", "run=60")
        self.assert_mostly(";all$", 0.5)

    def test_a_huge_map_is_told_of(self):
        self.assertRegex(self.after_shell("echo 0 7fffffffffffffff all >$MAP; truncate -s 2G $MAP", "load=one", "run=60"),
                         r"\.map: it is larger than")


class Flags(WithMaps):
    def environment(self, *options, **variables):
        text = self.perfplug("record", "--runtime-flags", *options, "env", env=variables).stdout
        return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)

    def test_they_are_added_to_the_user_s_own_and_leave_the_runtimes_alone_that_are_read(self):
        got = self.environment(ERL_AFLAGS="-setcookie secret", DENO_V8_FLAGS="--expose-gc")
        self.assertEqual(got["ERL_AFLAGS"], "+JPperf true -setcookie secret")
        self.assertRegex(got["DENO_V8_FLAGS"], r"^--perf-basic-prof,\S*,--expose-gc$")
        self.assertEqual(got.keys() - self.environment("--no-runtime-flags").keys(),
                         {"ERL_AFLAGS", "DENO_V8_FLAGS", "DOTNET_PerfMapEnabled", "DOTNET_PerfMapStubGranularity", "ENABLE_JITPROFILING"})
        self.assertNotIn(b"secret", (self.folder / "perf.data.old").read_bytes())

    def test_the_user_can_refuse_each(self):
        got = self.environment(ERL_FLAGS="+JPperf false", COMPlus_PerfMapEnabled="0", ENABLE_JITPROFILING="0")
        self.assertEqual((got.get("ERL_AFLAGS"), got.get("DOTNET_PerfMapEnabled"), got["ENABLE_JITPROFILING"]), (None, None, "0"))

    def files_of_processes(self):
        pids = set(self.perf("script", "-G", "-F", "pid").split())
        return [path for pid in pids for path in (f"/tmp/perf-{pid}.map", f"/tmp/jit-{pid}.dump") if os.path.exists(path)]

    def test_a_map_that_they_did_not_cause_stays(self):
        self.perfplug("record", "--runtime-flags", jit(), *"map load=one list run=50".split())
        self.assertEqual(len(self.files_of_processes()), 1)
        self.remove_perf_maps()

    def assert_named_only_with_flags(self, runtime, pattern, *command):
        self.assertIn(f"the functions of {runtime} have no names; --runtime-flags", self.perfplug("record", *command).stderr)
        self.assertNotIn("no names", self.perfplug("record", "--runtime-flags", *command).stderr)
        self.assertEqual(self.files_of_processes(), [])
        self.assertEqual(list(self.folder.glob("**/*.log")) + list(self.folder.glob("**/*.dump")), [])
        stacks = {stack: count for stack, count in self.stacks().items() if re.search("chain:leaf[^;]*$", stack)}
        self.assertGreater(sum(stacks.values()), 20)
        right = sum(count for stack, count in stacks.items() if re.search(pattern, stack) and "[truncated]" not in stack)
        self.assertGreater(right, 0.9 * sum(stacks.values()), stacks)
        self.assertEqual([stack for stack in stacks if not re.search(rf"{pattern}|\[truncated]|\[missing]", stack)], [])

    def test_erlang(self):
        harness.need("erl", "erlc")
        harness.run("erlc", "-o", self.folder, DATA / "chain.erl")
        self.assert_named_only_with_flags("Erlang", r"normal_exit/0;.*\$chain:outer/2;\$chain:middle/1;\$chain:leaf/2",
                                          "erl", "+S", "1", "+sbwt", "none", "-noshell", "-s", "chain", "main")


class Interpreters(Recorded):
    def test_those_whose_frames_are_not_read_are_said_so(self):
        (self.folder / "loop.tcl").write_text("for {set i 0} {$i < 400000} {incr i} {}")
        for name, *command in (("Perl", "perl", "-e", "$s += $_ for 1 .. 4e6"), ("Lua", "lua5.4", "-e", "for i = 1, 2e7 do end"),
                               ("LuaJIT", "luajit", "-e", "for i = 1, 3e8 do end"), ("Tcl", "tclsh", "loop.tcl"),
                               ("Bash", "bash", "-c", "for ((i = 0; i < 50000; i++)); do :; done")):
            with self.subTest(name):
                harness.need(command[0])
                errors = self.perfplug("record", *command).stderr
                self.assertIn(f"can't see the functions of a {name} program", errors)
                self.assertRegex(errors, r"trusted, but [\d.]+% have only an interpreter's C frames\n")

    def test_so_are_those_that_a_chain_alone_hides(self):
        for name, *command in (("Python", "/usr/bin/python3", "-c", "for i in range(3000000): pass"),
                               ("Ruby", "ruby", "--disable-gems", "-e", "i = 0; i += 1 while i < 10_000_000"),
                               ("PHP", "php", "-n", "-r", "for ($i = 0; $i < 30000000; $i++);")):
            with self.subTest(name):
                harness.need(command[0])
                errors = self.perfplug("record", "-g", *command).stderr
                self.assertEqual(errors.count(f"the functions of {name} have no names; record without -g"), 1, errors)
                self.assertRegex(errors, r"trusted, but [\d.]+% have only an interpreter's C frames\n")
                self.assertNotIn("can't see", errors)
                self.assertNotRegex(self.perfplug("record", *command).stderr, "no names|interpreter's")

    def test_a_script_that_only_starts_a_program_is_not(self):
        errors = self.perfplug("record", "bash", "-c", '"$0" dump load=one list run=300; :', jit()).stderr
        self.assertNotIn("interpreter", errors)
