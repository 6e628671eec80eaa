# SPDX-License-Identifier: MIT
"""`perfplug top` into a pipe: its sums, what it saves, and how it ends. top-screen-test.py has the terminal."""
import os
import pathlib
import signal
import subprocess
import unittest

import harness
from live_names import Function
from recorded import CHAIN, FOREVER, Recorded, busy, wait_for
from top_streams import ON_LOCK, ON_READ, Stream, is_gone, rows_of, shop, with_recorder

HOSTILE = "evil\x1b[2J\u202egnp\n\x9b"


def children_of(pid):
    return [int(child) for path in pathlib.Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


class Played(Recorded):
    def setUp(self):
        super().setUp()
        harness.need_plugin("top")

    def top(self, stream, *words, script="cat stream", **how):
        """Its only table is the last."""
        stream.write(self.folder / "stream", pipe=True)
        return self.perfplug("top", "-d", 3600, *words, "app", env={**with_recorder(script), "COLUMNS": ""}, **how)

    def test_running_time(self):
        done = self.top(shop(), "--window", 10)
        self.assertIn("app. Running time in 10.0 s: 100% of a CPU, 2 threads\n", done.stdout)
        self.assertEqual([(name, own, total) for own, total, _, name in rows_of(done.stdout)],
                         [("price", 60, 60), ("flush", 20, 20), ("render", 20, 20), ("main", 0, 80), ("cart", 0, 40),
                          ("search", 0, 20), ("write", 0, 20)])
        self.assertIn("perfplug: app has ended with status 0\n", done.stderr)
        self.assertEqual(rows_of(self.top(shop(), "--children", "-E", 1).stdout), [(0, 80, "shop.py", "main")])

    def test_wall_time(self):
        rows = rows_of(self.top(shop(), "--wall").stdout)
        self.assertEqual(rows[:3], [(33.3, 33.3, "idle", "[idle workers]"), (26.7, 26.7, "lock", "shop.py", "commit"),
                                    (20, 20, "running", "shop.py", "price")])
        text = self.top(shop(), "--wall", "--no-idle").stdout
        self.assertIn("33.3% was idle", text)
        self.assertEqual(rows_of(text)[0], (40, 40, "lock", "shop.py", "commit"))
        self.assertIn((10, 10, "waiting for a CPU", "shop.py", "render"), rows_of(text))

    def test_threads(self):
        self.assertEqual(rows_of(self.top(shop(), "--wall", "--threads").stdout),
                         [(80, 20, 0, "app 7", "running", "price"), (20, 0, 80, "writer 8", "lock", "commit"),
                          (0, 0, 100, "pool 9", "idle", "_worker")])

    def test_only_the_window_counts(self):
        stream = Stream()
        stream.span(["long_ago"], 10, 10)
        stream.span(["partly"], 97, 87, ON_READ)
        stream.span(["lately"], 100, 3)
        stream.lost(12)
        text = self.top(stream, "--wall").stdout
        self.assertEqual([(row[0], row[-1]) for row in rows_of(text)], [(60, "lately"), (40, "partly")])
        self.assertIn("12 samples lost", text)

    def test_the_runtime_counts_for_its_caller(self):
        stream = Stream()
        python = stream.address("/bin/python")
        stream.span([python], 1, 1)
        stream.span([python, "serve", python], 4, 3)
        self.assertEqual([(row[0], row[-1]) for row in rows_of(self.top(stream).stdout)], [(75, "serve"), (25, "[python]")])
        self.assertEqual(rows_of(self.top(stream, "--native").stdout)[0], (100, 100, "python", "[python]"))

    def test_names_stay_text(self):
        stream = Stream()
        stream.comm(7, b"a\x1b[2J\xff")
        stream.span([Function(HOSTILE, HOSTILE, 1)], 1, 1)
        for words in (), ("--threads",):
            text = self.top(stream, *words, text=False).stdout.decode()
            self.assertIn(r"evil\x1b[2J\xe2\x80\xaegnp\x0a\xc2\x9b", text)
            self.assertEqual(len(text.splitlines()), 3)
        self.assertIn(r"a\x1b[2J\xff 7", text)

    def test_sums_outlast_the_hosts_memory(self):
        """Under this limit the host forgets its stacks several times."""
        stream = Stream()
        for number in range(12_000):
            path = [f"step{number >> shift & 3}" for shift in range(0, 14, 2)]
            stream.span([*path * 8, "rare" if number % 4 == 0 else "common"], (number + 1) / 1000, 0.001, tid=100 + number)
        rows = rows_of(self.top(stream, "--window", 8, "--max-memory", 12).stdout)
        self.assertEqual([(row[0], row[-1]) for row in rows[:2]], [(75, "common"), (25, "rare")])

    def test_a_saved_file_stands_alone(self):
        """All that names its samples came long before them."""
        stream = Stream()
        old, shared = stream.address("/lib/old.so"), stream.address("/lib/shared.so")
        stream.fork(20, 7)
        stream.fork(30, 7)
        stream.comm(30, "other", is_exec=True)
        stream.fork(7, 7, tid=8)
        stream.comm(7, "writer", tid=8)
        stream.mmap(7, old - 0x10, 0x1000, "/lib/new.so")
        stream.fork(40, 7)
        stream.comm(40, "long gone")
        stream.exit(40)
        stream.exit(7)
        stream.span(["early"], 1, 1, tid=8)
        stream.span(["late"], 100, 1, tid=8)
        stream.span([shared, old], 101, 2, tid=8)
        stream.span([shared, old], 102, 3, pid=20, tid=20)
        stream.span([shared], 103, 4, pid=30, tid=30)
        stream.span(["early"], 104, 5, ON_LOCK, tid=8)
        self.assertIn("saved perf.data", self.top(stream, "--save", "perf.data").stderr)
        words = "script", "-F", "comm,tid,period,ip,sym,dso"
        saved, whole = self.perfplug(*words).stdout, self.perfplug(*words, "-i", "stream").stdout
        self.assertEqual(saved, whole.partition("\n\n")[2])
        self.assertRegex(saved, r"(?s)late.*writer.*new\.so.*shared\.so.*app.*old\.so.*shared\.so.*other[^/]*writer.*early")
        self.assertNotIn(b"long gone", self.file.read_bytes())
        self.assertEqual(self.file.stat().st_mode & 0o77, 0)
        harness.need("perf")
        self.assertRegex(self.perf("script", "-F", "comm,ip,dso"), r"(?s)writer.*new\.so.*shared\.so.*app.*old\.so.*shared\.so")

    def test_save_refuses_at_once(self):
        self.file.write_bytes(b"PERFILE2")
        for path, status, message in (("perf.data", 2, "is a recording"), ("no/such", 1, "cannot write"), (".", 2, "folder")):
            self.assertIn(message, self.top(shop(), "--save", path, script="touch ran", status=status).stderr)
        self.assertFalse((self.folder / "ran").exists())

    def test_what_the_recorder_is_asked(self):
        def asked(*words):
            return self.perfplug("top", *words, env=with_recorder('echo "$@" >&2; exit 9'), status=9).stderr.split()

        self.assertLessEqual({"--wall", "--freq=249", "--pid=1,2"}, set(asked("-p", "1,2")))
        self.assertEqual(asked("-F", 99, "make", "-d", "-a")[-4:], ["--", "make", "-d", "-a"])
        self.assertLessEqual({"--wall", "--all-cpus"}, set(asked("-a", "--wall")))
        for words in ("-a",), ("--no-wall", "app"):
            self.assertNotIn("--wall", asked(*words))

    def test_mistakes(self):
        for words, message in (((), "what shall be watched"), (("-d", 0, "app"), "--delay 0"), (("--window", "x", "app"), "--window x"),
                               (("-n", 0, "app"), "above 0"), (("-i", "x", "app"), "no use"), (("--wall", "--no-wall", "app"), "not both")):
            self.assertIn(message, self.perfplug("top", *words, status=2).stderr)
        self.top(shop(), script="echo nonsense for a recording", status=1)
        self.assertIn("the recorder has ended: Killed", self.top(shop(), script="head -c 2001 stream; kill -9 $$", status=137).stderr)
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.top(shop(), stdout=full, status=1).stderr)


class Live(Recorded):
    def setUp(self):
        super().setUp()
        harness.need_plugin("top")
        harness.need_recording()

    def watch(self, *words):
        """Returns once a table has the busy function."""
        top = self.start(harness.PERFPLUG, "top", "-d", 0.1, *words, stdout=subprocess.PIPE)
        self.assertTrue(any(line.endswith("  leaf\n") for line in top.stdout))
        return top

    def test_a_command(self):
        done = self.perfplug("top", "--save", "perf.data", "sh", "-c", f"echo said; {busy()} 400; exit 3", status=3)
        self.assertIn(("busy", "leaf"), [row[2:] for row in rows_of(done.stdout)])
        self.assertNotIn("said", done.stdout)
        self.assertRegex(done.stderr, "(?s)^said\n.*sh has ended with status 3\n")
        self.assertTrue(any(stack.endswith(CHAIN) for stack in self.stacks()))
        self.assertIn("leaf", self.perf("script", "-F", "ip,sym"))
        self.assertEqual(sorted(os.listdir(self.folder)), ["perf.data", "ready"])

    def test_an_attached_process_runs_on_and_the_recorder_does_not(self):
        target = self.start_target(busy(), FOREVER)
        for end, status in ((lambda top: top.send_signal(signal.SIGTERM), 0), (lambda top: top.stdout.close(), 0),
                            (lambda top: top.kill(), -signal.SIGKILL)):
            top = self.watch("-p", target.pid)
            (recorder,) = children_of(top.pid)
            end(top)
            self.assertEqual(top.wait(120), status)
            wait_for(lambda: is_gone(recorder))
            self.assertIsNone(target.poll())
        top = self.watch("-p", target.pid)
        target.kill()
        self.assertIn(f"busy {target.pid} has ended", top.communicate(timeout=120)[1])

    def test_iterations_end_the_command(self):
        done = self.perfplug("top", "-n", 3, "-d", 0.1, "sh", "-c", "echo $$ >&2; exec sleep 1000")
        self.assertEqual(done.stdout.count("Running time"), 3)
        self.assertTrue(all(map(is_gone, done.stderr.split())))

    def test_the_recorders_errors(self):
        self.assertIn("no such process", self.perfplug("top", "-p", 2**22 + 1, status=1).stderr)
        done = self.perfplug("top", "no-such-program", status=127)
        self.assertEqual((done.stdout, done.stderr), ("", "perfplug: record: no-such-program: no such program\n"))


if __name__ == "__main__":
    unittest.main()
