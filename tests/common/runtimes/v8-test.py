# SPDX-License-Identifier: MIT
"""JavaScript's frames from a running Node.js. The comments of orders.js are the oracle."""
import collections
import re
import unittest

import services
from harness import DATA, perfplug, runtime

PROGRAM = DATA / "runtimes/v8-tiers.js"
NAMES = {"serve", "checksum", "Shop", "Shop.größe", "(anonymous:34)", "items"}
Frame = collections.namedtuple("Frame", "name file line")
FRAME = re.compile(r"^\s+[0-9a-f]+ (.*)(?:\n  (\S+):(\d+)( \(inlined\))?)?", re.M)


def known_lines():
    """{line: (its function, the one that it calls or None)}"""
    lines = enumerate((DATA / "runtimes/orders.js").read_text().splitlines(), 1)
    return {number: (found[1], found[2]) for number, line in lines
            if (found := re.search(r"\S +// (.*?)(?: > (.*))?$", line))}


def stacks_of(path):
    """The frames of each sample, the root first."""
    text = perfplug("script", "-F", "ip,sym,srcline", "-i", path).stdout
    return [[Frame(found[1], found[2] or "", int(found[3] or 0)) for found in FRAME.finditer(sample)][::-1]
            for sample in text.split("\n\n") if sample.strip()]


def in_orders(stack):
    return [frame for frame in stack if frame.file.endswith("-orders.js")]


def names_by_tier(stacks):
    names = collections.defaultdict(set)
    for stack in stacks:
        for frame in in_orders(stack):
            names[frame.file.split("-")[0]].add(frame.name)
    return names


class Node:
    tiers = {"interpreted", "baseline", "turbofan", "worker"}

    @classmethod
    def setUpClass(cls):
        # In the fastest tier, some functions get one in 250 of all samples.
        def has_all_names(path):
            names = names_by_tier(stacks_of(path))
            return all(NAMES <= names[tier] for tier in cls.tiers)

        with services.running(cls.node(), PROGRAM) as service:
            cls.path = services.attach(service, least=600, until=has_all_names)
        cls.stacks = stacks_of(cls.path)

    def test_stacks_are_whole(self):
        self.assertGreater(services.trusted(self.path), 0.95)
        self.assertGreater(sum(map(bool, map(in_orders, self.stacks))), 0.7 * len(self.stacks))

    def test_each_frame_is_at_a_line_that_calls_the_next(self):
        lines, wrong = known_lines(), []
        whole = [stack for stack in self.stacks if not services.is_marked([frame.name for frame in stack])]
        for frames in filter(None, map(in_orders, whole)):
            # Baseline code that has jumped to its epilogue has no line.
            said = [lines.get(frame.line, (None if frame.line else frame.name, None)) for frame in frames]
            names = [frame.name for frame in frames]
            if (names != [function for function, _ in said]
                    or names != ["serve"] + [callee for _, callee in said[:-1]]):
                wrong.append(frames)
        self.assertLessEqual(len(wrong), 0.005 * len(whole), wrong)

    def test_every_tier_has_the_same_names(self):
        names = names_by_tier(self.stacks)
        self.assertLessEqual(self.tiers, set(names))
        for tier, found in names.items():
            self.assertLessEqual(NAMES, found, tier)

    def test_other_generated_code_is_under_its_caller(self):
        callers = collections.defaultdict(collections.Counter)
        for stack in self.stacks:
            if frames := in_orders(stack):
                callers[stack[-1].name][frames[-1].name] += 1
        self.assertEqual([callers[name].most_common(1)[0][0] for name in ("(wasm)", "(regexp)")], ["count", "search"])


class Oldest(Node, unittest.TestCase):
    node = staticmethod(lambda: runtime("node18/bin/node"))


class Installed(Node, unittest.TestCase):
    node = staticmethod(lambda: "node")


class Newest(Node, unittest.TestCase):
    node = staticmethod(lambda: runtime("node26/bin/node"))
    tiers = Node.tiers | {"maglev"}


class Secrets(unittest.TestCase):
    def test_a_data_url_is_not_stored(self):
        script = "export function spin() { for (;;) Math.random('hunter2') }"
        with services.running("node", "-e", f'import("data:text/javascript,{script}").then(m => {{ console.log(1); '
                                            'setTimeout(m.spin) })') as service:
            path = services.attach(service, least=50)
        self.assertGreater(services.share(services.samples_of(path), lambda stack: "spin" in stack), 0.3)
        self.assertNotIn(b"hunter2", path.read_bytes())
