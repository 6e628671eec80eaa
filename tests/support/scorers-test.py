# SPDX-License-Identifier: MIT
"""Each scorer of stacks passes right output, and must see each kind of damage to it."""
import collections
import unittest

import call_graph
import damage
import no_harm
import runtime_programs
import true_stacks
from call_graph import judge, percent_right
from harness import build, folded_stacks, perfplug, record, scratch
from no_harm import Frame

ARCHITECTURES = sorted(path.parent.name for path in call_graph.SERVER.glob("*/perf.data.xz"))
FOLDED = "folded", "--no-inline", "--weight", "samples", "--mark", "kernel"


def as_folded(stacks):
    return "".join(f"{stack} {samples}\n" for stack, samples in stacks.items())


def leaf_first(change, frames):
    return type(frames)(change(list(frames[::-1]))[::-1])


class NoHarm(unittest.TestCase):
    def assert_sees_damage(self, *arguments):
        recorded = no_harm.chains_of(perfplug, *arguments, "--no-plugin", "callchain")
        repaired = no_harm.chains_of(perfplug, *arguments)
        self.assertGreater(no_harm.compare(recorded, repaired), 0.8 * len(recorded))
        pairs = collections.Counter(zip(recorded, repaired))
        for name, change in (damage.TO_FRAMES | damage.marking(Frame(0, "[missing]", ""))).items():
            seen = sum(count for (before, after), count in pairs.items() if no_harm.harm_in(before, leaf_first(change, after)))
            # To drop a caller that was inferred, or to swap two in a recursion, leaves what was recorded.
            self.assertGreater(seen, 0.3 * len(recorded), (arguments, name))
        self.assertRaisesRegex(AssertionError, "turns", no_harm.compare, recorded, repaired[1:])

    def test_each_stored_architecture(self):
        for arch in ARCHITECTURES:
            self.assert_sees_damage(*call_graph.recording(arch))

    def test_this_machine(self):
        server = build(scratch() / "server", call_graph.SERVER / "server.c")
        self.assert_sees_damage("-i", record(server.parent / "perf.data", "-N", "-g", "-F", "20000", server))

    def test_it_fails_when_it_can_judge_nothing(self):
        _, data, *_ = call_graph.recording("arm64")
        for needs_proof in True, False:
            with self.assertRaisesRegex(AssertionError, "no caller could be judged.*/opt/demo/server"):
                no_harm.check(perfplug, "-i", data, "--symfs", scratch(), needs_proof=needs_proof)
        self.assertRaisesRegex(AssertionError, "no caller could be judged", no_harm.compare, [], [])


class KnownCallGraph(unittest.TestCase):
    def assert_sees_damage(self, folded, judged):
        """`judged` gives the verdicts on a text."""
        right = percent_right(judged(folded))
        self.assertGreater(right, 90)
        for name in damage.TO_STACKS:
            self.assertLess(percent_right(judged(damage.apply(name, folded))), right - 30, name)
        stacks = folded_stacks(folded)
        for name, factor in ("drop samples", 0.5), ("add samples", 2):
            scaled = {stack: int(factor * samples) for stack, samples in stacks.items()}
            self.assertLess(percent_right(judged(as_folded(scaled))), right - 30, name)
        best = max(stacks, key=stacks.get)
        for ruin in "[truncated];[unknown]", "[unknown]":
            ruined = {best: 13, f"app;{ruin}": sum(stacks.values()) - 13}
            self.assertLess(percent_right(judged(as_folded(ruined))), 35, ruin)
        # A marker is no excuse for a false frame.
        false = damage.apply("mark everything", damage.apply("add a caller", folded))
        self.assertGreater(judged(false)["wrong"].total(), 0.5 * sum(stacks.values()))

    def test_server(self):
        for arch in ARCHITECTURES:
            arguments = call_graph.recording(arch)
            self.assert_sees_damage(perfplug(*FOLDED, *arguments).stdout, lambda text: judge(text, *arguments))

    def test_runtimes(self):
        program = runtime_programs.rust()
        data = runtime_programs.recorded(program, runtime_programs.DUMPS, seconds=0.7)
        self.assert_sees_damage(runtime_programs.folded_of(data), lambda text: runtime_programs.judge(program, text, data))


class TrueStacks(unittest.TestCase):
    TRUTHS = {number: "libc:malloc libc: app:grow app:store app:serve app:main".split() for number in range(10)}

    def shares(self, change, keys=TRUTHS):
        return true_stacks.shares(self.TRUTHS, {key: leaf_first(change, self.TRUTHS[0]) for key in keys})

    def test_damage_is_marked_or_silently_wrong(self):
        self.assertEqual(self.shares(list)["right"], 100)
        for name, change in damage.TO_FRAMES.items():
            self.assertEqual(self.shares(change)["silently wrong"], 100, name)
        for name, change in damage.marking("[missing]").items():
            self.assertEqual(self.shares(change)["marked"], 100, name)
        self.assertEqual(self.shares(list, range(4))["silently wrong"], 60)

    def test_a_marker_excuses_only_a_gap_in_its_own_place(self):
        for stack in ("libc:malloc [unknown]: [truncated]", "libc:malloc [missing] app:serve app:store app:main",
                      "libc:malloc [missing] app:grow app:serve app:main", "[truncated]"):
            self.assertEqual(true_stacks.verdict(self.TRUTHS[0], stack.split()), "silently wrong", stack)
