# SPDX-License-Identifier: MIT
"""Our own sampler: chain and dump together, attaching, accounting for all time, and the kernel's refusals."""
import functools
import os
import pathlib
import re
import resource
import signal

import harness
from recorded import CHAIN, DATA, FOREVER, THROUGH_PERF, Recorded, busy, wait_for

PERIOD = 10**9 // 699


def setUpModule():
    harness.need_recording()


@functools.cache
def program(name, *flags):
    return harness.build(harness.scratch() / name, DATA / f"{name}.c", "-pthread", "-fno-stack-clash-protection", *flags)


def cpu_nanoseconds(pid):
    user, system = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) * 10**9 // os.sysconf("SC_CLK_TCK")


class Sampled(Recorded):
    def as_each_user(self):
        """Gives a function that records. The second has no privileges, if the kernel lets such a user record."""
        yield functools.partial(self.perfplug, "record")
        if int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2:
            yield lambda *words, **how: harness.run(*harness.WITHOUT_PRIVILEGES, harness.PERFPLUG, "record", *words,
                                                    cwd=self.folder, env=self.home, **how)

    def trusted(self):
        health = self.health()
        return (health["whole"] + health["mended"]) / health["samples"]


class ChainAndDump(Sampled):
    def callers_of(self, function):
        """From main on."""
        return {re.sub(f"^.*;main;|;{function}(;.*)?$", "", stack) for stack in self.stacks() if function in stack.split(";")}

    def test_frame_pointers_lead_on_with_no_frame_more_or_less(self):
        for record in self.as_each_user():
            for words, callers in (["deep"], ["descend"] * 90), (["sparse"], ["sparse"]):
                for dump in [], ["--call-graph", "dwarf,1001"]:
                    with self.subTest(words=words, dump=dump):
                        record(*dump, program("beyond"), *words, 150)
                        self.assertEqual(self.callers_of("tick"), {";".join([*callers, "spin"])})
                        self.assertGreater(self.trusted(), 0.97)

    def test_without_frame_pointers_the_dump_s_frames_stay_and_are_marked(self):
        self.perfplug("record", "--no-bpf", program("beyond", "-fomit-frame-pointer"), "deep", 150)
        for callers in self.callers_of("tick") or [""]:
            self.assertRegex(callers, r"^beyond;\[truncated\](;descend){55,64};spin$")

    def test_go_s_collector_has_its_callers(self):
        harness.need("go")
        for go in "go", harness.runtime("bin/go"):
            harness.run(go, "build", "-o", self.folder / "app", DATA / "garbage.go", env={"CGO_ENABLED": 0})
            self.perfplug("record", "./app")
            self.assertGreater(self.trusted(), 0.97)
            callers = {re.sub(r"\.abi0|;runtime.gcBgMarkWorker.func2.*", "", stack).replace("runtime.", "")
                       for stack in self.stacks() if "gcBgMarkWorker.func2;runtime.gcDrain" in stack and "[" not in stack}
            self.assertLessEqual(callers, {"app;goexit;gcBgMarkWorker;systemstack",
                                           "app;goexit;gcBgMarkStartWorkers.gowrap1;gcBgMarkWorker;systemstack"})
            self.assertTrue(callers)

    def test_c_that_go_calls_has_its_callers(self):
        harness.need("go", "gcc")
        harness.run("go", "build", "-o", self.folder / "app", DATA / "cgo.go", env={"CGO_ENABLED": 1})
        self.perfplug("record", "./app")
        for stack in [stack for stack in self.stacks() if "spin" in stack.split(";")] or [""]:
            self.assertRegex(stack, r";runtime\.main;main\.main;main\.outer;[^[]*;crunch;spin")


class Events(Sampled):
    def test_no_perf_is_needed(self):
        folder = harness.installed_environment()["PATH"].split(":")[0]
        harness.run(f"{folder}/perfplug", "record", busy(), 200, cwd=self.folder,
                    env={**harness.installed_environment(), "PATH": folder})
        self.assert_mostly(CHAIN)

    def test_perf_reads_each_of_several_events(self):
        self.perfplug("record", "-e", "task-clock,faults:u", "-e", "cs", "-F", "999", "-k", "CLOCK_BOOTTIME", "-m", "1m", busy(), 200)
        fields = "-G", "-F", "comm,tid,time,period,event"
        self.assertEqual(self.perfplug("script", *fields).stdout.split(), self.perf("script", *fields).split())
        self.assertRegex(self.perf("evlist"), r"^task-clock(:u)?\nfaults:u\ncs(:u)?\n")
        self.assertIn("clockid: boottime", self.perf("report", "--header-only"))

    def test_c_counts_events_as_the_kernel_does(self):
        program = "import resource; b'x' * 20_000_000; print(resource.getrusage(0).ru_minflt)"
        faults = int(self.perfplug("record", "-e", "faults", "-c", 10, "-g", "/usr/bin/python3", "-c", program).stdout)
        self.assertAlmostEqual(sum(self.stacks().values()) * 10 / faults, 1, delta=0.2)


class Attaching(Sampled):
    def test_children_that_exist_are_recorded_unless_i_is_given(self):
        service = self.start_target(program("service"), "workers")
        for options in [], [THROUGH_PERF]:
            self.file.unlink(missing_ok=True)
            self.record_until_sampled(*options, "-p", service.pid)
            self.assert_mostly(";main;serve")
        self.perfplug("record", "-i", "-p", service.pid, "--duration", "200ms")
        self.assertEqual(self.stacks(), {})

    def test_the_main_thread_may_have_exited(self):
        service = self.start_target(program("service"), "orphan")
        wait_for(lambda: "zombie" in pathlib.Path(f"/proc/{service.pid}/status").read_text())
        self.record_until_sampled("-p", service.pid)
        self.assert_mostly("^service;.*start_thread;serve")
        self.assertIn(" serve\n", self.perf("script", "-F", "ip,sym"))

    def test_threads_that_start_meanwhile_count_once(self):
        service = self.start_target(program("service"), "relay")
        before = cpu_nanoseconds(service.pid)
        self.perfplug("record", "-p", service.pid, "sleep", 1)
        used = cpu_nanoseconds(service.pid) - before
        self.assertTrue(0.3 * used < sum(self.stacks("period").values()) < 1.3 * used + self.stolen())
        forks = [line for line in self.perf("script", "--show-task-events", "-G").splitlines() if "RECORD_FORK" in line]
        children = [re.search(r"FORK\(\d+:(\d+)", line)[1] for line in forks if " 0.000000:" not in line]
        self.assertLess(len(children) - len(set(children)), 8)


class Accounting(Sampled):
    def assert_all_time_once(self, record, command):
        times = record("sh", "-c", f"{command}; times").stdout
        used = sum(60 * int(minutes) + float(seconds) for minutes, seconds in re.findall(r"(\d+)m(\S+)s", times))
        self.assert_cpu_time(sum(self.stacks("period").values()), used * 1e9, delta=50e6 + 0.15e9 * used)

    def test_processes_shorter_than_a_period_are_there_under_their_name(self):
        for record in self.as_each_user():
            done = record(program("service"), "quick")
            weights = self.stacks("period")
            brief = sum(weight for stack, weight in weights.items() if stack.startswith(("brief;", "[unattributed];")))
            self.assert_cpu_time(brief, used := int(done.stdout), delta=0.35 * used)
            self.assertGreater(weights["brief;[unsampled]"], 0.2 * brief)
            self.assertIn("is shown as [unsampled]", done.stderr)
            self.assertEqual(sum(map(int, self.perf("script", "-G", "-F", "period").split())), sum(weights.values()))

    def test_a_program_that_is_sampled_throughout_gets_nothing_more(self):
        self.perfplug("record", busy(), 500)
        weights = self.stacks("period")
        self.assert_cpu_time(total := sum(weights.values()), 500e6, delta=50e6)
        self.assertLess(sum(weight for stack, weight in weights.items() if CHAIN not in stack), 0.1 * total + self.stolen())

    def test_the_kernel_s_time_is_there_even_if_it_may_not_be_sampled(self):
        for record in self.as_each_user():
            self.assert_all_time_once(record, "dd if=/dev/zero of=/dev/null bs=1M count=10000 2>&-")
            self.assert_mostly("^dd;", with_unsampled=True)

    def test_very_many_switches_count_once(self):
        for record in self.as_each_user():
            self.assert_all_time_once(record, f"{program('service')} rally")

    def test_switches_do_not_crowd_out_mappings(self):
        script = f"kill -STOP $PPID; {program('service')} rally; {busy()} 100; touch done"
        recorder = self.start(harness.PERFPLUG, "record", "-g", "-m", "256K", "sh", "-c", script)
        wait_for((self.folder / "done").exists)
        recorder.send_signal(signal.SIGCONT)
        self.assertEqual(recorder.wait(), 0)
        self.assertTrue(any(re.match("busy;.*leaf$", stack) for stack in self.stacks()))

    def test_samples_that_are_lost_at_the_very_end_are_counted(self):
        recorder = self.start(harness.PERFPLUG, "record", "-m", "256K", "sh", "-c", f"kill -STOP $PPID; {busy()} 300; touch done")
        wait_for((self.folder / "done").exists)
        recorder.send_signal(signal.SIGCONT)
        lost = int(re.search(r"(\d+) lost", recorder.communicate(timeout=120)[1])[1])
        self.assert_cpu_time(lost * PERIOD, 300e6, delta=75e6)
        self.assert_cpu_time(self.stacks("period")["busy;[unsampled]"], 300e6, delta=75e6)

    def test_the_buffers_are_emptied_while_nothing_can_be_unwound(self):
        os.mkfifo(fifo := self.folder / "fifo")
        unread = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, unread)
        script = f"{program('beyond')} deep 2500; touch done"
        recorder = self.start(harness.PERFPLUG, "record", "-F", 2999, "-o", fifo, "sh", "-c", script)
        wait_for((self.folder / "done").exists)
        self.file.write_bytes(fifo.read_bytes())
        self.assertIn("only frame pointers", recorder.communicate(timeout=120)[1])
        self.assert_mostly(";main(;descend){90};spin", 0.7)


class Refusals(Sampled):
    def refused(self, error, *words, when="1+", status=1):
        harness.need("strace")
        return harness.run("strace", "-o", os.devnull, f"--inject=perf_event_open:error={error}:when={when}", harness.PERFPLUG,
                           "record", *words, cwd=self.folder, status=status).stderr

    def test_each_has_its_cause_and_remedy_and_runs_nothing(self):
        for error, pattern in ("EACCES", "no permission"), ("ENOSYS", "CONFIG_PERF_EVENTS"), ("EINVAL", "refuses to sample"):
            self.assertRegex(self.refused(error, "touch", "ran"), pattern)
        self.assertRegex(self.refused("ENOENT", "-e", "cache-misses", "touch", "ran", when="2+"), "can't sample cache-misses.*cpu-clock")
        self.assertEqual(os.listdir(self.folder), [])

    def test_an_old_kernel_does_without_what_it_lacks(self):
        self.refused("EINVAL", busy(), 200, when="1..2", status=0)
        self.assert_mostly(CHAIN)
        self.assertNotIn("build_id", self.perf("evlist", "-v"))

    def test_cycles_that_were_asked_for_give_way_aloud(self):
        self.assertIn("cpu-clock stands in", self.refused("ENOENT", "-e", "cycles", "true", when="2", status=0))

    def test_too_few_descriptors(self):
        service = self.start_target(program("service"), "relay")
        done = self.perfplug("record", "-p", service.pid, status=1,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300)))
        self.assertIn("ulimit -Hn", done.stderr)

    def test_mistakes_are_named_without_perf_s_help(self):
        target = self.start_target(busy(), FOREVER)
        for words, status, message in (("-C 60000 true", 2, "give online CPUs"), ("-u no-such-user", 2, "no such user"),
                                       ("-F 0 true", 2, "such as 999"), ("-G no-such-group", 1, "cgroup"), ("-F 9 -c 9 true", 2, "give one of them"),
                                       (f"--runtime-flags -p {target.pid}", 2, "needs a command")):
            self.assertIn(message, self.perfplug("record", *words.split(), status=status).stderr)
