# SPDX-License-Identifier: MIT
"""Checks an interpreter's frames against a program whose stacks and lines are known."""
import collections
import re
import unittest

from harness import need_recording, perfplug, scratch
from services import follows

Frame = collections.namedtuple("Frame", "name module line")


def samples_in(path):
    """Each sample's frames, the root first."""
    text = perfplug("script", "-F", "ip,sym,dso,srcline", "--no-inline", "-i", path).stdout
    frame = re.compile(r"^\t *\w+ (.*) \((.*)\)$(?:\n  (.*))?", re.MULTILINE)
    return [[Frame(*found) for found in frame.findall(sample)][::-1] for sample in text.split("\n\n") if sample.strip()]


class Test(unittest.TestCase):
    script = module = None
    stacks = ()  # all that lead to the program's hot function, with it

    def setUp(self):
        need_recording()

    def own(self, sample):
        return tuple(frame.name for frame in sample if frame.module == self.module)

    def watch(self, service, *, until=lambda sample: True):
        """Records until each of the stacks has been seen, and a sample for which `until` holds."""
        samples, path = [], scratch() / "perf.data"
        for seconds in 0.4, 1, 2, 4, 8, 16, 32:
            perfplug("record", "-N", "-p", service.pid, "--duration", seconds, "-o", path)
            samples += samples_in(path)
            if not (unseen := set(self.stacks) - set(map(self.own, samples))) and any(map(until, samples)):
                break
        self.assertEqual(unseen, set())
        self.assertTrue(any(map(until, samples)))
        self.check_calls(samples)
        return samples

    def check_calls(self, samples):
        calls = {"": set()}
        for stack in self.stacks:
            for caller, callee in zip(("", *stack), stack):
                calls.setdefault(caller, set()).add(callee)
        wrong = [self.own(sample) for sample in samples
                 if not follows(("", *self.own(sample)), calls) and all(frame.name != "[missing]" for frame in sample)]
        self.assertLessEqual(len(wrong), len(samples) // 100, wrong)

    def line(self, remark):
        """The line of the script that ends in this comment, as `script` prints it."""
        lines = self.script.read_text().splitlines()
        return f"{self.script.name}:{next(n for n, text in enumerate(lines, 1) if text.endswith(f' {remark}'))}"

    def usual_line(self, samples, name):
        """Of the samples that are in the hot function."""
        lines = collections.Counter(frame.line for sample in samples if self.own(sample) in self.stacks
                                    for frame in sample if frame.name == name)
        return lines.most_common(1)[0][0]


def has_in_order(*names):
    """A test for a sample that has these, and no marker."""
    def test(sample):
        found = [frame.name for frame in sample]
        rest = iter(found)
        return all(name in rest for name in names) and not {"[missing]", "[truncated]"} & set(found)
    return test
