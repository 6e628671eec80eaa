# SPDX-License-Identifier: MIT
"""`record --wall` and `--off-cpu`, against what the programs measured by their own clocks."""
import collections
import functools
import os
import pathlib
import re
import signal
import subprocess
import time

import harness
from recorded import DATA, Recorded, wait_for

SECOND = 1e9
# Each holds a lock and sleeps, while another thread waits for that.
STUCK = {
    "/usr/bin/python3": ("stuck.py", """import threading, time
def take_row(): lock.acquire()
def hold(): print(flush=True); time.sleep(1000)
(lock := threading.Lock()).acquire()
threading.Thread(target=take_row).start()
hold()"""),
    "ruby": ("stuck.rb", """LOCK = Mutex.new.lock
def take_row = LOCK.lock
def hold = (puts; $stdout.flush; sleep 1000)
Thread.new { take_row }
sleep 0.01 until Thread.list.last.stop?
hold"""),
    "node": ("stuck.js", """const { Worker, isMainThread } = require("worker_threads");
const word = new Int32Array(new SharedArrayBuffer(4));
function take_row() { require("fs").writeSync(1, "\\n"); Atomics.wait(word, 0, 0); }
function hold() { Atomics.wait(word, 0, 0); }
if (isMainThread) new Worker(__filename).on("online", hold); else take_row();"""),
    "java": ("Stuck.java", """public class Stuck {
    static synchronized void take_row() {}
    static synchronized void hold() throws Exception {
        new Thread(Stuck::take_row).start();
        System.out.println();
        Thread.sleep(1000000);
    }
    public static void main(String[] words) throws Exception { hold(); }
}"""),
}


def setUpModule():
    harness.need_recording()


@functools.cache
def waiter(optimisation="-O2"):
    return harness.build(harness.scratch() / "waiter", DATA / "waiter.c", "-pthread", optimisation)


def time_in(stacks, pattern):
    return sum(weight for stack, weight in stacks.items() if re.search(pattern, stack))


def of_threads(pid, file):
    return [path.read_text() for path in sorted(pathlib.Path(f"/proc/{pid}/task").glob(f"*/{file}"))]


def all_sleep(pid):
    return all(") S " in line for line in of_threads(pid, "stat"))


class Waits(Recorded):
    rights, options = (), ()

    def record(self, *words, **how):
        """Gives what the program printed."""
        done = harness.run(*self.rights, harness.PERFPLUG, "record", "-N", *self.options, *words, cwd=self.folder, **how)
        self.said = done.stderr
        return {name: int(value) for name, value in map(str.split, done.stdout.splitlines())}

    def times(self, *options):
        return harness.folded_stacks(self.perfplug("folded", *options).stdout)

    def start_stuck(self, *command):
        service = self.start(*self.rights, *command or (waiter(), "stuck"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        service.stdout.readline()
        wait_for(lambda: all_sleep(service.pid))
        return service

    def record_until(self, has_enough, *words):
        """A crowded machine may keep the recorder from looking at all threads in time."""
        for seconds in 0.3, 2, 10:
            start = time.monotonic_ns()
            self.record(*words, "--duration", seconds)
            if has_enough(stacks := self.times()):
                break
        return stacks, seconds * SECOND, time.monotonic_ns() - start


class AnyUser:
    optimisation, stuck_options = "-O2", ["--wall"]

    def test_the_states_are_what_the_thread_measured(self):
        truth = self.record("--wall", waiter(), "turns")
        stacks = self.times()
        self.assertAlmostEqual(time_in(stacks, ";take_turns|unsampled") / truth["lifetime"], 1, delta=0.1)
        running = sum(stacks.values()) - time_in(stacks, r"(CPU|sleep|disk|fault|lock)\]$")
        self.assert_cpu_time(running, truth["running"], delta=0.15 * truth["running"])
        self.assertAlmostEqual(time_in(stacks, ";main;take_turns;nap;") / truth["nap"], 1, delta=0.2)
        self.assertLess(time_in(stacks, r";compute.*\[a?sleep\]"), 1)
        by_perf = self.perf("script", "-G", "-F", "event,period")
        self.assertEqual(sum(map(int, re.findall(r"(\d+) +wall-time", by_perf))), sum(stacks.values()))

    def test_threads_that_slept_before_have_whole_stacks_and_are_not_woken(self):
        places = (r"^waiter;_start;.*;main;stay_stuck;await_order;.*\[read\]$", r"^poller;.*;poller;epoll_wait.*\[poll\]$",
                  r"^locker;.*;locker;wait_for_lock;.*\[lock\]$")
        service = self.start_stuck(waiter(self.optimisation), "stuck")
        switches = re.findall("ctxt_switches.*", "".join(of_threads(service.pid, "status")))
        stacks, least, most = self.record_until(lambda stacks: not time_in(stacks, "unsampled"), *self.stuck_options, "-p", service.pid)
        self.assertEqual(len(stacks), 3, stacks)
        for place in places:
            self.assertTrue(0.9 * least < time_in(stacks, place) < most, stacks)
        self.assertIn("100% trusted", self.said)
        self.assertEqual(re.findall("ctxt_switches.*", "".join(of_threads(service.pid, "status"))), switches)

    def test_no_time_is_lost_among_many_switches(self):
        truth = self.record("--wall", waiter(), "storm", 1, 5000)
        stacks = self.times()
        for thread in "ask", "echo":
            self.assertAlmostEqual(time_in(stacks, f"^{thread};") / truth[thread], 1, delta=0.15)
        self.assertAlmostEqual(time_in(stacks, ";storm;nap;") / truth["nap"], 1, delta=0.25)
        self.assertEqual(time_in(stacks, "^(ask|echo);.*;nap;"), 0)


class WithAllRights(AnyUser, Waits):
    def test_a_sleep_goes_on_from_file_to_file(self):
        service = self.start_stuck()
        self.record("--wall", "--switch-output=600ms", "--duration", 2.2, "-p", service.pid)
        files = [self.times("-i", path) for path in sorted(self.folder.glob("perf.data.2*"))]
        self.assertGreater(len(files), 1)
        self.assertGreater(sum(time_in(stacks, "^locker;") for stacks in files), 2 * SECOND)
        self.assertLess(sum(time_in(stacks, "^locker;") for stacks in files), float(re.search(r"' (\S+) s", self.said)[1]) * SECOND / 2.9)
        self.assertTrue(any(time_in(stacks, "^locker;.*;wait_for_lock;") for stacks in files[1:]), files)

    def test_a_live_reader_gets_a_sleep_that_goes_on(self):
        service = self.start_stuck()
        with open(self.folder / "stream", "ab") as stream:
            recorder = self.start(harness.PERFPLUG, "record", "--wall", "--live", "-o", "-", "-p", service.pid, stdout=stream)
        wait_for(lambda: "wait_for_lock" in self.perfplug("folded", "-i", "stream", status=None).stdout)
        self.assertIsNone(recorder.poll())

    def test_a_thread_s_exec_leaves_no_ghost(self):
        harness.need("/usr/bin/python3")
        script = "import os, threading, time; threading.Thread(target=os.execlp, args=('sleep', 'sleep', '0.5')).start(); time.sleep(99)"
        start = time.monotonic_ns()
        self.record("--wall", "/usr/bin/python3", "-c", script)
        elapsed, stacks = time.monotonic_ns() - start, self.times()
        self.assertTrue(0.5 * SECOND <= time_in(stacks, "^sleep;") < elapsed, stacks)
        self.assertLess(time_in(stacks, "^python"), 2 * (elapsed - 0.5 * SECOND))

    def test_a_time_namespace_changes_nothing(self):
        self.rights = "unshare", "--time", "--fork", "--monotonic=100000"
        if harness.run(*self.rights, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not permitted")
        service = self.start(waiter(), "stuck", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        service.stdout.readline()
        stacks, least, most = self.record_until(lambda stacks: time_in(stacks, "wait_for_lock"), "--wall", "-p", service.pid)
        self.assertTrue(0.5 * least < time_in(stacks, "wait_for_lock") < most, stacks)

    def test_what_does_not_go_with_it_is_refused(self):
        for words in ["--off-cpu"], ["-e", "cycles"], ["-c", "1000"], ["-C", "0"], ["-d"]:
            self.assertIn("--wall", self.perfplug("record", "--wall", *words, "true", status=2).stderr)


class WithoutBpf(AnyUser, Waits):
    options, stuck_options = ["--no-bpf"], ["--wall", "-g"]


class WithoutRights(AnyUser, Waits):
    # At -O0, each frame is found by a register that /proc doesn't tell.
    rights, optimisation, stuck_options = harness.WITHOUT_PRIVILEGES, "-O0", ["--off-cpu"]

    def test_it_says_what_wakers_need(self):
        self.record("--wall", "true")
        self.assertIn("CAP_BPF", self.perfplug("folded", "--wakers", status=1).stderr)


class Languages(Waits):
    def test_threads_that_slept_before_have_their_language_s_frames(self):
        for program, (name, text) in STUCK.items():
            harness.need(program)
            (source := self.folder / name).write_text(text)
            self.rights = harness.WITHOUT_PRIVILEGES
            service = self.start(*self.rights, program, source, stdout=subprocess.PIPE)
            service.stdout.readline()
            for self.rights in (), harness.WITHOUT_PRIVILEGES:
                with self.subTest(program=program, rights=self.rights):
                    def has_both(stacks):
                        whole = {stack: time for stack, time in stacks.items() if not re.search("missing|truncated", stack)}
                        return all(time_in(whole, rf"[;.#]{function}\b.*\]$") for function in ("take_row", "hold"))
                    stacks = self.record_until(has_both, "--wall", "-p", service.pid)[0]
                    self.assertTrue(has_both(stacks), stacks)


class Wakers(Waits):
    def setUp(self):
        super().setUp()
        self.record("-v", "--wall", "true")
        if "doing without our BPF program" in self.said:
            self.skipTest("our BPF program needs CAP_BPF, CAP_PERFMON and a kernel with BTF")

    def test_each_weighs_the_time_that_it_ended(self):
        self.record("--off-cpu", waiter(), "contended")
        stacks = self.times("--wakers")
        by_slow = time_in(stacks, r";wait_for_lock;.*\[woken by waiter\];.*;main;contend;slow_holder;hold;.*unlock")
        self.assertGreater(by_slow, 0.7 * time_in(stacks, ";wait_for_lock;"), stacks)
        self.assertEqual(time_in(stacks, "waiting for a CPU"), 0)

    def test_an_interrupt_keeps_nothing_of_the_task_that_it_struck(self):
        self.start("sh", "-c", "while :; do :; done")
        self.record("--wall", waiter(), "turns")
        stacks = self.times("--wakers")
        self.assertGreater(time_in(stacks, r";nap;.*\[woken by an interrupt\].*hrtimer"), 0.8 * time_in(stacks, r";nap;.*\[sleep\]"))
        listing = self.perf("script", "--show-task-events", "-G", "-F", "comm,tid,event")
        self.assertNotRegex(listing, r"\bsh\b")

    def test_a_holder_that_slept_before_is_named_and_so_is_a_stranger(self):
        service = self.start_stuck()
        recorder = self.start(harness.PERFPLUG, "record", "-N", "--wall", "--live", "-p", service.pid)
        wait_for(lambda: "wait_for_lock" in self.perfplug("folded", status=None).stdout)
        subprocess.run(["head", "-c1", "/dev/zero"], stdout=service.stdin, check=True)
        wait_for(lambda: len(os.listdir(f"/proc/{service.pid}/task")) == 2)
        recorder.send_signal(signal.SIGINT)
        recorder.wait()
        wakers = collections.defaultdict(str)
        for stack in self.times("--wakers"):
            wakers[stack.split(";")[0]] += stack.partition("[woken by ")[2]
        self.assertRegex(wakers["locker"], r"waiter\];.*;main;stay_stuck;.*unlock")
        self.assertRegex(wakers["waiter"], r"head, not recorded\];.*pipe_write")
        self.assertEqual(wakers["poller"], "")
