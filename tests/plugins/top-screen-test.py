# SPDX-License-Identifier: MIT
"""`perfplug top` on a terminal: under an interactive shell, in a tmux server of our own."""
import os
import re
import shlex
import signal
import time
import unittest

import harness
from live_names import Function
from recorded import FOREVER, Recorded, busy, wait_for
from top_streams import Stream, is_gone, rows_of, shop, with_recorder

# It notes the pid of top, and ends at a signal or when told to, as the true one does.
PLAYER = "trap exit INT TERM HUP; echo $PPID $$ >pids; cat stream; until test -e end; do sleep 0.02; done; cat end"
HINTS = "? help  q quit"


class InTmux(Recorded):
    def setUp(self):
        super().setUp()
        harness.need("tmux")
        harness.need_plugin("top")
        self.socket = harness.scratch() / "tmux"
        self.tmux("-u", "-f", os.devnull, "new-session", "-d", "-x", 100, "-y", 24, "-c", self.folder,
                  "env", "PS1=$ ", "HISTFILE=", "bash", "--norc", "--noediting")
        self.addCleanup(self.tmux, "kill-server", status=None)
        self.runs = 0

    def tmux(self, *words, **how):
        return harness.run("tmux", "-S", self.socket, *words, **how,
                           env={**self.home, "LC_ALL": "C.UTF-8", "NO_COLOR": "", "COLUMNS": "", "TMUX": ""}).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen_where(self, condition):
        deadline = time.monotonic() + 60
        while not condition(screen := self.tmux("capture-pane", "-p")):
            self.assertLess(time.monotonic(), deadline, screen)
            time.sleep(0.02)
        return screen

    def see(self, pattern):
        return self.screen_where(lambda screen: re.search(pattern, screen, re.M))

    def see_rows(self, *rows):
        """The first rows, each as its total and its last cell."""
        return self.screen_where(lambda screen: [(row[1], row[-1]) for row in rows_of(screen)[:len(rows)]] == list(rows))

    def run_top(self, *words, env=None):
        (self.folder / "run").write_text("stty -g >modes; exec " + shlex.join(map(str, [
            "env", *(f"{name}={value}" for name, value in (env or {}).items()), harness.PERFPLUG, "top", "-d", 0.1, *words])))
        self.press("bash run", "Enter")

    def play(self, stream, *words, env=None):
        stream.write(self.folder / "stream", pipe=True)
        self.run_top("--window", 3600, *words, "app", env={**with_recorder(PLAYER), **(env or {})})
        self.see("Self|Running  ")
        return [int(pid) for pid in (self.folder / "pids").read_text().split()]

    def assert_restored(self):
        """Gives the exit status."""
        wait_for(lambda: self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag} #{pane_current_command}") == "0 1 0 bash\n")
        self.runs += 1
        self.press(f"echo run {self.runs}: $? $(stty -g | cmp - modes && echo same)", "Enter")
        pattern = rf"run {self.runs}: (\d+) same"
        return int(re.search(pattern, self.see(pattern))[1])

    def test_keys(self):
        self.play(shop())
        self.see_rows((60, "price"), (20, "flush"), (20, "render"), (80, "main"))
        self.press("Enter")
        self.assertIn("Callers of price", self.see_rows((40, "cart"), (20, "search")))
        self.press("Down", "Right")
        self.assertIn("Callers of price <- search", self.see_rows((20, "main")))
        self.press("Left", "Left", "c")
        self.see_rows((80, "main"), (60, "price"))
        self.press("c", "w")
        self.see_rows((33.3, "[idle workers]"), (26.7, "commit"), (20, "price"))
        self.press("Enter")
        self.see_rows((33.3, "_worker"))
        self.press("BSpace", "i")
        self.see_rows((40, "commit"), (30, "price"))
        self.press("t")
        self.see(r"writer 8 +lock +commit")
        self.press("Down", "Enter")
        self.assertIn("Thread writer 8", self.see_rows((80, "commit"), (20, "flush")))
        self.press("?")
        self.see("pause, or go on")
        self.press("q")
        self.assertEqual(self.assert_restored(), 0)

    def test_pause_holds_what_is_shown_and_saved(self):
        stream = shop()
        self.play(stream)
        self.see_rows((60, "price"))
        self.press("p")
        self.see(r"^\[paused\]")
        start = len(stream.as_pipe())
        stream.span(["later"], 20, 10)
        (self.folder / "more").write_bytes(stream.as_pipe()[start:])
        (self.folder / "more").rename(self.folder / "end")
        self.see(r"^\[ended\]")
        self.press("s")
        name = re.search(r"-i (top-\S+)", self.see("Saved"))[1]
        self.see_rows((60, "price"))
        stacks = harness.folded_stacks(self.perfplug("folded", "-i", name).stdout)
        self.assertEqual((sum(stacks.values()), stacks["app;main;cart;price"]), (30 * 10**9, 4 * 10**9))
        self.press("p")
        self.assertEqual(self.assert_restored(), 0)
        self.assertIn(f"saved {name}", self.see_rows((50, "later"), (30, "price")))

    def test_every_end_restores_the_terminal(self):
        for end in "C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGINT, "recorder":
            with self.subTest(end):
                top, recorder = self.play(shop())
                self.press(end) if end == "C-c" else os.kill(recorder, signal.SIGKILL) if end == "recorder" else os.kill(top, end)
                wait_for(lambda: is_gone(top))
                self.assert_restored()
                self.assertTrue(is_gone(recorder))

    def test_errors_come_after_the_screen(self):
        self.run_top("app", env=with_recorder("echo nonsense for a recording; exec sleep 1000"))
        self.see("perfplug: the recorder's output")
        self.assertEqual(self.assert_restored(), 1)

    def test_job_control(self):
        top, recorder = self.play(shop())
        self.press("C-z")
        self.assert_restored()
        self.press("bg", "Enter")
        self.assert_restored()
        self.press("fg", "Enter")
        self.see_rows((60, "price"))
        self.press("t")
        self.see("writer 8")
        self.press("C-z")
        self.assert_restored()
        self.press("kill %1", "Enter")
        wait_for(lambda: is_gone(top) and is_gone(recorder))
        self.assert_restored()

    def test_a_closed_terminal_ends_all(self):
        pids = self.play(shop())
        self.tmux("kill-server")
        wait_for(lambda: all(map(is_gone, pids)))

    def test_sizes_and_names(self):
        stream = Stream()
        stream.comm(7, b"a\x1b[2J\xff")
        stream.span([Function("evil\x1b[2J\u202e\n", "/\x1b]2;title\x07", 1)], 40, 40)
        stream.span(["火" * 70], 70, 30)
        for number in range(30):
            stream.span([f"small{number:02}"], 71 + number, 1)
        self.play(stream)
        screen = self.see_rows((40, r"evil\x1b[2J\xe2\x80\xae\x0a"))
        self.assertRegex(screen, r"火+\.\.\.火+\n +1\.0% .* small00\n")
        self.assertNotEqual(self.tmux("display", "-p", "#{pane_title}"), "title\n")
        self.press("End")
        self.assertNotIn("evil", self.see("small29"))
        for width, height in (1, 1), (7, 2), (3, 9), (40, 1), (41, 4):
            self.tmux("resize-window", "-x", width, "-y", height)
            self.press("PPage", "?", "Down", "o", "Up", "o", "End")
            self.see("small29" if width >= 40 else r"\S" if height > 1 else "")
        self.tmux("resize-window", "-x", 120, "-y", 50)
        self.see(rf"(?s)evil.*small29.*\n{re.escape(HINTS)}[^\n]*\n\Z")
        self.press("t")
        self.see(re.escape(r"a\x1b[2J\xff 7"))

    def test_lesser_terminals(self):
        stream = Stream()
        stream.span(["火"], 1, 1)
        self.play(stream, env={"LC_ALL": "C", "TERM": "vt100"})
        self.see_rows((100, r"\xe7\x81\xab"))
        self.press("q")
        self.assert_restored()
        for terminal in "dumb", "no-such-terminal":
            self.press("clear", "Enter")
            self.run_top("app", env={**with_recorder("cat stream"), "TERM": terminal})
            self.see_rows((100, "火"))
            self.assertEqual(self.assert_restored(), 0)

    def test_a_commands_output_stays_off_the_screen(self):
        harness.need_recording()
        self.run_top("-E", 3, "sh", "-c", rf"""seq 100000; printf '\033[2J\033[31mred\033[m\n'; read key; echo no keys >&2
            {busy()} {FOREVER} & echo $! >pid; wait
            (until test -e end; do sleep 0.02; done; echo survived) & exit 3""")
        self.assertIn(HINTS, self.see(r"(?s)  leaf$.*^Output \(o\): no keys$"))
        self.press("o")
        self.see("^100000\nred\nno keys$")
        os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
        self.assertIn("no keys", self.see("sh has ended with status 3"))
        self.assertEqual(self.assert_restored(), 3)
        (self.folder / "end").touch()
        self.see("survived")


if __name__ == "__main__":
    unittest.main()
