# SPDX-License-Identifier: MIT
"""Each filter keeps the samples that perf keeps."""
import functools
import unittest

import perf_data as pd
from code_samples import BASE, offsets_of, perf_script, program, saved, script, symbols
from harness import scratch

FEATURE_SAMPLE_TIME, SECOND, COUNT = 21, 10**9, 24


@functools.cache
def recording():
    """Sample N has period N, and is taken N seconds in."""
    path = program("app.c", "-gdwarf-4")
    code = [BASE + offset for offset in offsets_of(path, [symbols(path)[name][0] for name in ("hidden", "main")])]
    made = pd.Recording(*(pd.Event(name, pd.USUAL | pd.CPU | pd.IDENTIFIER, config=config)
                          for config, name in enumerate(["cpu-clock:u", "task-clock"])))
    for pid, name in ((1, "first"), (2, "second one")):
        made.comm(pid, name, time=1)
        made.mmap(pid, BASE, path.stat().st_size, str(path), time=1)
        made.mmap(pid, 0x1000, 0x1000, "/lib/other.so", time=1)
    made.fork(1, 1, tid=3, time=2)
    for number in range(1, COUNT + 1):
        pid, tid = ((1, 1), (2, 2), (1, 3))[number % 3]
        made.sample(pid, [pd.USER, (*code, 0x1000, code[0])[number % 4], code[1]], tid=tid, cpu=number % 6,
                    time=number * SECOND, period=number, event=number > 20)
    made.features[FEATURE_SAMPLE_TIME] = made.words([SECOND, COUNT * SECOND])
    made.features[pd.FEATURE_NRCPUS] = made.pack("II", 8, 8)
    return saved(made)


def kept(*arguments, tool=script):
    return [int(word) for word in tool(recording(), "-F", "period", *arguments).stdout.split()]


def numbers(test):
    return [number for number in range(1, COUNT + 1) if test(number)]


class Filters(unittest.TestCase):
    def expect(self, test, *arguments):
        with self.subTest(arguments):
            self.assertEqual(kept(*arguments), numbers(test))
            self.assertEqual(kept(*arguments, tool=perf_script), numbers(test))

    def test_threads(self):
        self.expect(lambda n: n % 3 == 1, "-c", "second one")
        self.expect(lambda n: True, "--comms", "first,second one")
        self.expect(lambda n: n % 3 != 1, "--pid", "1")
        self.expect(lambda n: n % 3 != 0, "--tid", "2,3")

    def test_cpus(self):
        self.expect(lambda n: n % 6 in (0, 3, 4, 5), "-C", "0,3-5")

    def test_code(self):
        self.expect(lambda n: n % 4 == 2, "--dsos", "other.so")
        self.expect(lambda n: n % 4 != 2, "--dsos", program("app.c", "-gdwarf-4"))
        self.expect(lambda n: n % 4 == 1, "--symbols", "main")
        self.expect(lambda n: n % 4 != 2, "-S", "main,hidden")

    def test_times(self):
        self.expect(lambda n: 3 <= n <= 5, "--time", "3,5")
        self.expect(lambda n: n <= 2, "--time", ",2.999999999")
        self.expect(lambda n: n > 20, "--time", "20.5,")
        self.expect(lambda n: n in (1, 2, 9), "--time", "1,2 8.5,9.5")
        self.expect(lambda n: 4 <= n <= 5, "--time", "10%/2")
        self.expect(lambda n: n <= 3 or n >= 22, "--time", "0%-10%,90%-100%")

    def test_every_spelling_of_a_time_in_perf(self):
        for text in ("3, 5", " 3,\t5", "+3,+5", "3.,5.", "003,5.000000000", "3,3 4,  5", "3, 3.5\t 4, 5"):
            self.expect(lambda n: 3 <= n <= 5, "--time", text)
        for text in ("0,0", ",", ",0", ".,.", ".5,", "0%-100%", "100%"):
            self.expect(lambda n: True, "--time", text)
        self.expect(lambda n: n >= 7, "--time", "7,0")
        self.expect(lambda n: n <= 2 or n >= 23, "--time", ",2 23,0")
        for text in ("10% - 20%", "1e1%-+20.%", "10% / 2", "10%/+2,", "10.00000000001%-20%", "5%/3, 5%/4"):
            self.expect(lambda n: 4 <= n <= 5, "--time", text)
        self.expect(lambda n: n <= 3, "--time", "%-10%")
        self.expect(lambda n: n == 1, "--time", "0%-0%")

    def test_percentages_need_the_times_that_perf_may_leave_zero(self):
        made = pd.Recording()
        made.sample(1, [pd.USER, BASE])
        made.features[FEATURE_SAMPLE_TIME] = made.words([0, 0])
        self.assertIn("give --time in seconds", script(saved(made), "--time", "0%-50%", status=1).stderr)

    def test_looser_times_than_perfs(self):
        self.assertEqual(kept("--time", "3 , 5 "), [3, 4, 5])
        self.assertEqual(kept("--time", "23"), [23, 24])
        self.assertEqual(kept("--time", "23,99999999999999"), [23, 24])

    def test_no_part_of_a_time_is_ignored(self):
        for text in ("3 5", "1,2,3", "1,2 3", "-1,2", "1,2h", "10%-20% 30%-40%", "10%x-20%", "nan%", "10%/0"):
            with self.subTest(text):
                self.assertIn(text, script(recording(), "--time", text, status=2).stderr)

    def test_a_time_needs_samples_with_times(self):
        made = pd.Recording(pd.Event("cpu-clock", pd.USUAL & ~pd.TIME))
        made.sample(1, [pd.USER, BASE])
        self.assertIn("--timestamp", script(saved(made), "--time", "1,2", status=1).stderr)

    def test_empty_values_are_refused(self):
        for option in ("pid", "tid", "cpu", "comms", "dsos", "symbols", "event", "time", "focus", "ignore"):
            for value in ("", " ") + (",",) * (option != "time"):
                with self.subTest(option=option, value=value):
                    self.assertIn(f"--{option} is empty", script(recording(), f"--{option}", value, status=2).stderr)

    def test_filters_combine(self):
        self.expect(lambda n: n % 3 != 1 and n % 4 == 1 and n > 6, "--pid", "1", "-S", "main", "--time", "6.5,")

    def test_a_list_in_a_file_as_people_save_it(self):
        path = scratch() / "names"
        path.write_bytes(b"\r\n main \r\nabsent")
        self.assertEqual(kept("-S", f"file://{path}"), numbers(lambda n: n % 4 == 1))

    def test_events(self):
        self.assertEqual(kept("-e", "task-clock"), numbers(lambda n: n > 20))
        self.assertEqual(kept("-e", "cpu-clock"), numbers(lambda n: n <= 20))
        self.assertIn("cpu-clock:u, task-clock", script(recording(), "-e", "cycles", status=2).stderr)

    def test_bad_values_are_refused(self):
        for arguments in (["--pid", "one"], ["-C", "5-3"], ["--time", "5,3"], ["--time", "soon"], ["--time", "50%/3"]):
            with self.subTest(arguments):
                self.assertIn(arguments[1], script(recording(), *arguments, status=2).stderr)

    def test_keeping_nothing_is_said(self):
        self.assertIn(f"all {COUNT} samples", script(recording(), "--pid", "99").stderr)
