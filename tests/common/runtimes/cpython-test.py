# SPDX-License-Identifier: MIT
"""`record` reads Python's frames from a process that was started with no flag for it."""
import collections
import json
import pathlib
import re
import unittest

import harness
import services
from harness import DATA, perfplug, runtime
from services import follows, is_marked, share

SOURCE = DATA / "runtimes/bakery.py"
DEBIANS = "/usr/bin/python3"
CALLS = {
    "serve": {"rise", "__init__", "deliver"},
    "rise": {"weigh"},
    "weigh": {"crc32_z"},
    "__init__": {"stir"},
    "stir": {"adler32_z"},
    "deliver": {"wait"},
    "wait": {"glacé"},
    "glacé": {"knead"},
}


def in_serve(path):
    """Before 3.11, names are not qualified."""
    stacks = collections.Counter()
    for stack, count in services.samples_of(path).items():
        if "serve" in stack:
            stacks[tuple(name.removeprefix("Oven.") for name in stack)] += count
    return stacks


def recording(python, *options, flags=()):
    with services.running(python, *flags, SOURCE) as service:
        return services.attach(service, "-F", 1999, *options, least=600)


def setUpModule():
    harness.need_recording()


class Stacks(unittest.TestCase):
    def assert_right(self, stacks):
        wrong = [stack for stack in stacks if not is_marked(stack) and not follows(stack, CALLS)]
        self.assertLess(share(stacks, wrong.__contains__), 0.005, wrong)
        for leaf in "knead", "crc32_z", "adler32_z":
            self.assertTrue(any(leaf in stack for stack in stacks), leaf)

    def assert_lines(self, path):
        """Each caller's line is the one whose comment names the callee."""
        line_of = {line.partition("  # ")[2]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)}
        seen = collections.Counter()
        for sample in perfplug("script", "-i", path, "-F", "ip,sym,srcline").stdout.split("\n\n"):
            frames = re.findall(r"(\w+)\n +bakery\.py:(\d+)", sample)
            for (callee, _), (caller, line) in zip(frames, frames[1:]):
                if callee in CALLS.get(caller, ()):
                    seen[int(line) == line_of[callee]] += 1
        self.assertGreater(seen[True], 0.9 * seen.total(), seen)

    def assert_bakery(self, python, *options):
        self.assert_right(stacks := in_serve(path := recording(python, *options)))
        self.assert_lines(path)
        self.assertTrue(any("start_thread" in stack for stack in stacks))
        self.assertTrue(any("main" in stack for stack in stacks))
        self.assertTrue(any("wait" in stack and "knead" in stack and not is_marked(stack) for stack in stacks))
        self.assertEqual([stack for stack in services.samples_of(path) if "crc32_z" in stack and "serve" not in stack
                          and not is_marked(stack)], [])
        return path

    def test_the_oldest(self):
        self.assert_bakery(runtime("python3.9/bin/python3"))

    def test_the_first_samples_get_no_names_from_frames_that_have_changed_hands_since(self):
        stacks, path = collections.Counter(), harness.scratch() / "perf.data"
        with services.running(runtime("python3.9/bin/python3"), SOURCE) as service:
            for _ in range(12):
                perfplug("record", "-N", "-p", service.pid, "-F", 9999, "--duration", 0.02, "-o", path)
                stacks += in_serve(path)
        wrong = [stack for stack in stacks if not is_marked(stack) and not follows(stack, CALLS)]
        self.assertGreater(stacks.total(), 100)
        self.assertLess(sum(map(stacks.get, wrong)), 3, wrong)

    def test_the_newest(self):
        self.assert_bakery(runtime("python3.15/bin/python3"))

    def test_debian_s_from_outside(self):
        stacks = services.samples_of(self.assert_bakery(DEBIANS, "--no-bpf"))
        self.assertTrue(any("Thread.run" in stack and "Oven.__init__" in stack for stack in stacks))

    def test_a_late_copy_s_time_goes_to_its_function_and_not_to_a_marker(self):
        program = "def leaf(x): return str(x)\nprint(flush=True)\nwhile 1: sorted(range(99), key=leaf)"
        with services.running(DEBIANS, "-c", program) as service:
            path = services.attach(service, "--no-bpf", least=300)
        own = {row["function"]: row["self_samples"] for row in json.loads(perfplug("report", "--json", "-i", path).stdout)["rows"]}
        marked = collections.Counter()
        for cause in json.loads(perfplug("health", "--json", "-i", path).stdout)["causes"]:
            marked[cause["reason"]] += cause["samples"]
        self.assertGreater(marked.pop("late_copy", 0), 0, marked)
        self.assertLessEqual(own.get("[missing]", 0), marked.total(), own)

    def test_trampolines_double_no_function(self):
        with services.running(runtime("bin/python3"), "-X", "perf", "-c",
                              "def churn():\n print(flush=True)\n while 1: sum(range(9999))\nchurn()") as service:
            self.addCleanup(pathlib.Path(f"/tmp/perf-{service.pid}.map").unlink)
            stacks = services.samples_of(services.attach(service))
        self.assertEqual({sum(name.startswith(("churn", "py::churn")) for name in stack)
                          for stack in stacks if not is_marked(stack)}, {1})

    def test_sleeps(self):
        program = "import time\ndef nap(): time.sleep(0.02)\nprint(flush=True)\nwhile 1: nap()"
        with services.running(DEBIANS, "-c", program) as service:
            stacks = services.samples_of(services.attach(service, "--off-cpu", "--no-bpf", least=10))
        self.assertTrue(any("nap" in stack and not is_marked(stack) for stack in stacks), stacks)

    def test_through_perf(self):
        harness.need("perf")
        with services.running(DEBIANS, SOURCE) as service:
            stacks = in_serve(services.attach(service, "--perf-option=--sample-cpu"))
        self.assertTrue(any("knead" in stack for stack in stacks))
