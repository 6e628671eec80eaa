# SPDX-License-Identifier: MIT
"""How the commands read recordings of wall-clock time: states, spans, kinds of wait and wakers."""
import json
import unittest

import harness
from live_names import Function
from perf_data import USER
from wall_time import ASLEEP, FIRST_STATE_ID, ON_DISK, ON_READ, RUNNABLE, RUNNING, START, WallRecording

SCHEDULE = "k:schedule k:__schedule"
LOCK = f"main handle libc:pthread_mutex_lock k:futex_wait {SCHEDULE}"
UNLOCK = "main commit libc:pthread_mutex_unlock k:futex_wake k:try_to_wake_up k:bpf_trace_run1"
TIMER = "k:asm_sysvec_apic_timer_interrupt k:sysvec_apic_timer_interrupt k:hrtimer_wakeup k:try_to_wake_up"
LOCKED = "app;main;handle;pthread_mutex_lock;futex_wait;[lock]"


def service():
    """For 4 s: `app` runs, waits for a CPU and waits twice for a lock, `writer` runs, and `stuck` sleeps throughout."""
    made = WallRecording()
    made.thread(8, "writer")
    made.thread(9, "stuck")
    made.span(7, RUNNING, "main handle", 0.5, 1)
    made.span(7, RUNNABLE, "main handle", 1, 1.25)
    made.span(7, ASLEEP, LOCK, 1.25, 3, waker=(8, UNLOCK))
    made.span(7, ASLEEP, LOCK, 3, 4)
    made.span(8, RUNNING, "main commit", 0.5, 4)
    made.span(9, ASLEEP, "main hang libc:read", 0, 4)
    return made


def kind_of(stack, state=ASLEEP):
    made = WallRecording()
    made.span(7, state, stack, 0, 1)
    return next(iter(made.folded())).rpartition(";")[2]


def waker_of(tid, stack):
    made = WallRecording()
    made.thread(8, "other")
    made.span(7, ASLEEP, LOCK, 0, 1, waker=(tid, stack))
    return next(iter(made.folded("--wakers"))).removeprefix(LOCKED + ";")


class States(unittest.TestCase):
    def test_a_stack_ends_in_its_state_and_wake_ups_count_for_nothing(self):
        self.assertEqual(service().folded(), {
            "app;main;handle": 0.5, "app;main;handle;[waiting for a CPU]": 0.25, LOCKED: 2.75,
            "writer;main;commit": 3.5, "stuck;main;hang;read;[read]": 4})
        self.assertEqual(service().run("folded").stderr, "")

    def test_wake_ups_are_there_for_those_who_ask_or_copy(self):
        made = service()
        self.assertEqual(list(made.folded("-e", "wakeup").values()), [1.75])
        text = made.run("script").stdout
        self.assertEqual((text.count(" wakeup:"), text.count("[lock]")), (1, 0))
        copy = harness.scratch() / "copy.data"
        made.run("repair", "-o", copy)
        self.assertEqual(made.folded("--wakers", path=copy), made.folded("--wakers"))

    def test_an_off_cpu_recording_without_states_has_only_sleeps(self):
        made = WallRecording("offcpu-time", has_wakeups=False, has_states=False)
        made.span(7, ASLEEP, LOCK, 0, 2)
        self.assertEqual(made.folded("--time", "0.5s,1s"), {LOCKED: 0.5})

    def test_kinds_of_wait(self):
        for stack, kind in (
                ("k:__arm64_sys_epoll_pwait k:do_epoll_wait k:schedule_hrtimeout_range", "poll"),
                ("k:system_call_exception k:sys_ppoll k:do_sys_poll", "poll"),
                ("k:__x64_sys_clock_nanosleep k:do_nanosleep", "sleep"),
                ("k:ksys_read k:vfs_read k:anon_pipe_read", "read"),
                ("k:__se_sys_sendto k:sk_stream_wait_memory", "write"),
                ("k:__do_sys_wait4 k:do_wait", "child"),
                ("k:ksys_read k:filemap_read k:folio_wait_bit_common k:io_schedule", "disk"),
                ("k:do_mem_abort k:handle_mm_fault k:filemap_fault k:io_schedule", "page fault"),
                ("k:ksys_write k:rwsem_down_write_slowpath.isra.0", "lock"),
                ("k:io_cqring_wait k:io_schedule", "poll"),
                ("libc:pthread_join k:do_futex", "child"),
                ("k:strange_driver_wait", "asleep")):
            self.assertEqual(kind_of(f"main {stack} {SCHEDULE}"), f"[{kind}]", stack)

    def test_kinds_without_the_kernel(self):
        for stack, kind in (("libc:__GI___libc_read", "read"), ("libc:pthread_cond_timedwait", "lock"), ("libc:__select", "poll"),
                            ("read parse", "asleep")):
            self.assertEqual(kind_of(f"main {stack}"), f"[{kind}]", stack)
        self.assertEqual(kind_of("main libc:read", ON_DISK), "[disk]")
        self.assertEqual(kind_of("[unsampled]", ON_READ), "[read]")


class Time(unittest.TestCase):
    def threads(self, time):
        sums = {}
        for stack, seconds in service().folded("--time", time).items():
            sums[stack.split(";")[0]] = sums.get(stack.split(";")[0], 0) + round(seconds * 1e9)
        return {thread: total / 1e9 for thread, total in sums.items()}

    def test_each_thread_has_the_length_of_the_range(self):
        for time, length in (f"{START + 1.1},{START + 1.4}", 0.3), ("1.1s,1.4s", 0.3), ("1100,1400ms", 0.3), ("3.5s,", 0.5), (
                "25%-50%", 1), ("1s,1.5s 1.25s,2s 3s,3.25s", 1.25), ("25%/2,25%/3", 2):
            self.assertEqual(self.threads(time), dict.fromkeys(("app", "writer", "stuck"), length), time)

    def test_the_start_is_that_of_the_earliest_span(self):
        for time in ",0.25s", "0%-6.25%":
            self.assertEqual(self.threads(time), {"stuck": 0.25})

    def test_a_range_that_misses_gets_a_hint(self):
        self.assertIn("span 4.000 s, from 100.000000 to 104.000000; with a unit", service().run("folded", "--time", "1,2").stderr)
        for time in "2s,1s", "s,1s", "1h,2h":
            service().run("folded", "--time", time, status=2)

    def test_script_goes_by_a_samples_own_time_as_perf_does(self):
        self.assertEqual(service().run("script", "--time", "1.1s,2s", "-F", "period").stdout.split(), ["250000000"])


class Wakers(unittest.TestCase):
    WOKEN = LOCKED + ";[woken by writer];main;commit;pthread_mutex_unlock;futex_wake"

    def test_a_sleep_goes_on_with_its_waker_whom_no_filter_drops(self):
        self.assertEqual(service().folded("--wakers", "--tid", "7", "--time", "2s,"),
                         {self.WOKEN: 1, LOCKED + ";[no wake-up seen]": 1})

    def test_a_wake_up_serves_only_the_sleep_that_it_names(self):
        made = WallRecording()
        made.add_sample(8, UNLOCK, 0, 1, event=1, addr=9)
        made.span(7, ASLEEP, LOCK, 0, 1)
        self.assertEqual(made.folded("--wakers"), {LOCKED + ";[no wake-up seen]": 1})

    def test_an_interrupt_hides_the_task_that_it_struck(self):
        for tid, below in (8, "main innocent"), (0, "k:do_idle"):
            self.assertEqual(waker_of(tid, f"{below} {TIMER}"), "[woken by an interrupt];asm_sysvec_apic_timer_interrupt;"
                             "sysvec_apic_timer_interrupt;hrtimer_wakeup")
        for entry in "el1h_64_irq", "el0_irq", "do_IRQ", "timer_interrupt":
            self.assertEqual(waker_of(8, f"[unsampled] k:vfs_read k:{entry} k:complete"), f"[woken by an interrupt];{entry};complete")

    def test_what_a_task_does_for_itself_is_no_interrupt(self):
        for stack in ("k:tcp_sendmsg k:do_softirq k:__do_softirq k:sock_def_readable",
                      "k:asm_sysvec_reschedule_ipi k:irqentry_exit_to_user_mode k:do_exit"):
            self.assertTrue(waker_of(8, "main " + stack).startswith("[woken by other];main;"), stack)

    def test_a_waker_that_was_not_recorded(self):
        self.assertEqual(waker_of(8, "[unsampled] k:pipe_write k:try_to_wake_up"), "[woken by other, not recorded];pipe_write")

    def test_without_wake_ups_it_says_what_is_needed(self):
        made = WallRecording(has_wakeups=False)
        made.span(7, ASLEEP, LOCK, 0, 1)
        self.assertIn("CAP_BPF and CAP_PERFMON", made.run("folded", "--wakers", status=1).stderr)


def python(*places):
    """Each is FILE:NAME, with a file of the standard library unless it starts with a slash."""
    return ["main", *(Function(name, file if file[0] == "/" else "/usr/lib/python3.11/" + file, 1)
                      for file, _, name in (place.partition(":") for place in places)), "libc:sem_wait"]


def java(*names):
    """All but the first are inlined into one frame."""
    inner = None
    for name in names[1:]:
        inner = Function(name, inlined_into=inner, module="[java]")
    return ["jvm:call_helper", Function(names[0], module="[java]"), inner, "jvm:Unsafe_Park", "libc:pthread_cond_wait"]


PARK = "java.util.concurrent.locks.LockSupport.park"
TAKE = "java.util.concurrent.LinkedBlockingQueue.take"
THREAD = "threading.py:Thread._bootstrap_inner", "threading.py:Thread.run"
GET = "queue.py:Queue.get", "threading.py:Condition.wait"
EPOLL = "WaitEventSetWait libc:epoll_wait"
IDLE = {
    "session": f"PostgresMain pq_getbyte ? secure_read {EPOLL}",
    "checkpointer": f"AuxiliaryProcessMain CheckpointerMain WaitLatch {EPOLL}",
    "listener": "main serve libc:accept4",
    "java pool": java("java.lang.Thread.run", "java.util.concurrent.ThreadPoolExecutor.getTask", TAKE, PARK),
    "java loop": java("java.lang.Thread.run", "Shop$$Lambda$1.run", "Shop.lambda$main$0", "Shop.consume", TAKE, PARK),
    "collector": "libc:start_thread jvm:WorkerThread::run libc:sem_wait",
    "python loop": python(*THREAD, "/srv/a.py:consume", *GET),
    "event loop": "main node::SpinEventLoop uv_run libc:epoll_pwait",
    "go": "runtime.mstart runtime.findRunnable runtime.stopm runtime.futex",
}
STUCK = {
    "row lock": f"PostgresMain heap_update XactLockTableWait LockAcquireExtended ProcSleep WaitLatch {EPOLL}",
    "copy": f"PostgresMain CopyFrom pq_getbyte ? secure_read {EPOLL}",
    "java task": java("java.lang.Thread.run", "java.util.concurrent.ThreadPoolExecutor.runWorker", "Shop.borrow", TAKE, PARK),
    "java future": java("java.lang.Thread.run", "java.util.concurrent.FutureTask.get", PARK),
    "java broken": "[unsampled] jvm:Unsafe_Park libc:pthread_cond_wait",
    "python task": python(*THREAD, "/srv/a.py:handle", "/srv/a.py:borrow", *GET),
    "python main": python("/srv/a.py:<module>", *GET),
    "spawnSync": ["main", Function("build", "/srv/a.js", module="[javascript]"), "uv_run", "libc:epoll_pwait"],
    "condition": "libc:start_thread serve libc:pthread_cond_wait",
}


def sleepers():
    made = WallRecording()
    for tid, (name, stack) in enumerate({**IDLE, **STUCK}.items(), 10):
        made.thread(tid, name)
        made.span(tid, ASLEEP, stack, 0, 1)
    return made


class Idle(unittest.TestCase):
    def test_no_idle_leaves_every_thread_that_is_stuck(self):
        self.assertEqual({stack.split(";")[0] for stack in sleepers().folded("--no-idle")}, set(STUCK))
        self.assertEqual(len(sleepers().folded()), len(IDLE) + len(STUCK))


def report(made, *options):
    return json.loads(made.run("report", "--json", *options).stdout)


def rows_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


class Report(unittest.TestCase):
    def test_the_time_is_split_and_sleeps_go_by_the_function_that_blocked(self):
        rows = rows_of(service().run("report").stdout)
        self.assertEqual(rows[1], "4.00 s running (36.4%), 0.25 s waiting for a CPU (2.3%), 6.75 s asleep (61.4%)")
        start = rows.index("Waiting") + 2
        self.assertEqual(rows[start:start + 2], ["4.00 s 36.4% read stuck 9 hang < main", "2.75 s 25.0% lock app 7 handle < main"])
        self.assertIn("3.50 s 31.8% 31.8% app commit", rows)
        self.assertFalse([row for row in rows if " 0%" in row or "schedule" in row])

    def test_wakers_are_weighed_by_the_time_waited(self):
        made = WallRecording()
        made.thread(8, "writer")
        for start in range(9):
            made.span(7, ASLEEP, LOCK, start / 10, (start + 1) / 10, waker=(8, UNLOCK.replace("commit", "peek")))
        made.span(7, ASLEEP, LOCK, 1, 4, waker=(8, UNLOCK))
        self.assertEqual(rows_of(made.run("report", "--wakers").stdout)[-2:], [
            "3.00 s 76.9% writer 8 woken by writer: commit < main", "0.90 s 23.1% writer 8 woken by writer: peek < main"])

    def test_each_language_names_its_own_function(self):
        waits = {thread["comm"]: wait for wait in report(sleepers())["waits"] for thread in wait["threads"]}
        self.assertEqual({name for name, wait in waits.items() if wait["is_idle"]}, set(IDLE))
        for name, function in {"row lock": "ProcSleep", "copy": "CopyFrom", "java task": "Shop.borrow", "python task": "borrow",
                               "spawnSync": "build", "condition": "serve",
                               "java pool": "java.util.concurrent.ThreadPoolExecutor.getTask"}.items():
            self.assertEqual(waits[name]["function"], function)
        self.assertIn("Shop.borrow", [row["function"] for row in report(sleepers(), "--sort", "function")["rows"]])

    def test_a_stuck_session_shows_among_idle_ones_on_a_narrow_screen(self):
        made = WallRecording()
        for tid in range(10, 110):
            made.thread(tid, "postgres")
            made.span(tid, ASLEEP, STUCK["row lock"] if tid == 50 else IDLE["session"], 0, 2)
        text = made.run("report", env={"COLUMNS": 80}).stdout
        self.assertRegex(text, r"(?s)postgres 50 +ProcSleep.*< XactLockTableWait.*Idle.*198.00 s .* 99 x postgres +PostgresMain")
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertEqual((report(made, "--no-idle")["weight"], report(made)["idle"]), (2e9, 198e9))

    def test_each_thread_has_its_split(self):
        rows = {row["comm"]: [row[key] / 1e9 for key in ("running", "runnable", "asleep")]
                for row in report(service(), "--sort", "thread")["rows"]}
        self.assertEqual(rows, {"app": [0.5, 0.25, 2.75], "writer": [3.5, 0, 0], "stuck": [0, 0, 4]})
        self.assertIn("3.50 s 14.3% 7.1% - 78.6% - app 7", rows_of(service().run("report", "--sort", "thread").stdout))
        self.assertEqual({row["state"]: row["self"] / 1e9 for row in report(service(), "--sort", "state")["rows"]},
                         {"running": 4, "waiting for a CPU": 0.25, "lock": 2.75, "read": 4})

    def test_trees_and_diffs(self):
        self.assertEqual([row["function"] for row in report(service(), "--callers", "[lock]")["callers"]],
                         ["[lock]", "futex_wait", "pthread_mutex_lock", "handle", "main"])
        old = WallRecording()
        old.span(7, RUNNING, "main handle", 0, 1)
        shares = {row["function"]: row["self"]["new"] for row in report(service(), "--diff", old.saved())["rows"]}
        self.assertAlmostEqual(shares["hang"], 100 * 4 / 11, 2)

    def test_a_few_long_sleeps_are_no_noise(self):
        old, new = WallRecording(), WallRecording()
        for made, turn in (old, 1), (new, 2):
            made.span(7, ASLEEP, "main first libc:read", 0, turn)
            made.span(7, ASLEEP, "main second libc:read", turn, 3)
        done = harness.perfplug("report", "-i", new.saved(), "--diff", old.saved(), "--threshold", 10, status=1)
        self.assertIn("first", done.stderr)

    def test_trust_goes_by_time(self):
        made = WallRecording()
        for start in range(9):
            made.span(7, RUNNING, "main", start / 9, (start + 1) / 9)
        made.sample(7, [USER, USER, made.address("/bin/app"), 0xf07], time=105 * 10**9, period=3 * 10**9, id=FIRST_STATE_ID + ASLEEP)
        self.assertIn("25.0% of stacks trusted", made.run("report").stdout)
        self.assertIn("25.0% of 4.00 s has a stack", made.run("health").stdout)
        self.assertIn("90.0% of 10 samples have", made.run("health", "--weight", "samples").stdout)

    def test_annotate_charges_a_sleep_to_the_line_that_blocked(self):
        made = WallRecording()
        made.span(7, ASLEEP, python("/srv/a.py:borrow", *GET), 0, 1)
        self.assertRegex(made.run("annotate").stdout, r"(?s)borrow.*100% +100% +1\b")

    def test_inside_perf(self):
        made = service()
        found = harness.folded_stacks(harness.in_perf(["-i", made.saved()], "folded", "--tid", "9").stdout)
        self.assertEqual([(stack.rpartition(";")[2], weight) for stack, weight in found.items()], [("[asleep]", 4 * 10**9)])
