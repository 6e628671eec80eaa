# SPDX-License-Identifier: MIT
"""Where native stacks begin, and what is trusted of those that don't get there."""
import json
import re
import unittest

import call_graph
import no_harm
from code_samples import build_id, saved, symbols
from harness import DATA, build, folded_stacks, in_perf, perfplug, record, scratch
from perf_data import KERNEL, USER, USER_DEFERRED, Event, Recording

FOLDED = "folded", "--no-inline", "--weight", "samples"
CHAINS, DUMPS = ("-g",), ("--call-graph", "dwarf,16384")


def health_of(*arguments):
    return json.loads(perfplug("health", "--json", "-i", *arguments).stdout)


def roots(*flags, compiler="gcc"):
    return build(scratch() / "app", DATA / "callchain/roots.c", "-pthread", *flags, compiler=compiler)


class Recorded(unittest.TestCase):
    def assert_stacks(self, how, command, pattern, is_trusted=True, leaf="spin"):
        data = record(scratch() / "perf.data", "-N", "-F", "999", *how, *command, event="cpu-clock:u")
        stacks = folded_stacks(perfplug(*FOLDED, "-i", data, "-S", leaf).stdout)
        self.assertTrue(stacks)
        for stack in stacks:
            self.assertRegex(stack, f"^app;{pattern}$")
        health = health_of(data, "-S", leaf)
        self.assertEqual(health["whole"] + health["mended"], health["samples"] if is_trusted else 0, health)
        return health

    def test_coroutine(self):
        for how in CHAINS, DUMPS:
            # Nothing calls a coroutine's function, so only a leaf with a frame shows which it is.
            self.assert_stacks(how, [roots("-O0"), "coroutine"], r"(__start_context|\[unknown\]);outer;spin")

    def test_musl_program_thread_and_signal(self):
        for flags in ["-static"], []:
            program = roots("-fomit-frame-pointer", *flags, compiler="musl-gcc")
            self.assert_stacks(DUMPS, [program], r"[^;]*(;[^;]*)?;main;outer;spin")
            self.assert_stacks(DUMPS, [program, "thread"], r"[^;]*(;[^;]*)?;in_thread;outer;spin")
            self.assert_stacks(DUMPS, [program, "signal"], r".*;main;raise;([^;]*;){1,2}on_signal;outer;spin")

    def test_split_stacks(self):
        command = [roots("-fsplit-stack"), "descend"]
        self.assert_stacks(DUMPS, command, r"\[truncated\];(.*;)?descend;outer;spin", is_trusted=False)
        data = record(scratch() / "perf.data", "-N", "-g", *command, event="cpu-clock:u")
        for stack in folded_stacks(perfplug(*FOLDED, "-i", data, "-S", "spin").stdout):
            # A function that asks for more stack is there twice: before __morestack, and after it.
            plain = re.sub(r"(\w+);__morestack;\1", r"\1", stack)
            self.assertRegex(plain, r";main;(descend;|__morestack;|\[missing\];)+outer;spin$")
            self.assertEqual(stack.count("main;"), 2, stack)  # with __libc_start_call_main

    def test_assembly_with_wrong_blank_or_no_cfi(self):
        program = build(scratch() / "app", DATA / "callchain/by-hand.s", "-g0")
        self.assert_stacks(DUMPS, [program], "_start;.*;main;lying;bare;blank", leaf="blank")
        health = self.assert_stacks(CHAINS, [program], r"\[truncated\];blank", is_trusted=False, leaf="blank")
        self.assertEqual(health["causes"][0]["module"], str(program))

    def test_lost_caller_is_blamed_on_the_binary_that_omits_frame_pointers(self):
        program = roots("-fomit-frame-pointer")
        health = self.assert_stacks(CHAINS, [program], r".*\[(truncated|missing)\];spin", is_trusted=False)
        self.assertEqual(health["causes"][0]["module"], str(program))


class MadeUp(unittest.TestCase):
    def test_deferred_chain_that_was_never_joined_is_marked(self):
        recording = Recording(Event(flags={"defer_callchain": 1}))
        recording.sample(7, [KERNEL, 0xa1, USER_DEFERRED, 1])
        health = health_of(saved(recording))
        self.assertEqual((health["marked"], health["causes"][0]["reason"]), (1, "not_joined"))

    def test_chain_from_a_trace_stays_as_it_is(self):
        program = roots("-no-pie", "-O1", "-momit-leaf-frame-pointer")
        at = {name: address for name, (address, _) in symbols(program).items()}
        instructions = Event("instructions", type=0, config=1, ids=[1_000_000_077])
        for event, stack in (instructions, "app;main;spin"), (Event(), "app;[truncated];spin"):
            recording = Recording(event)
            recording.comm(7, "app")
            recording.mmap(7, 0x400000, 0x2000, str(program), build_id=build_id(program))
            recording.sample(7, [USER, at["spin"], at["main"] + 1])
            self.assertEqual(list(folded_stacks(perfplug(*FOLDED, "-i", saved(recording)).stdout)), [stack])
            self.assertEqual(health_of(saved(recording))["whole"], 0)  # it ends short of a root

    def test_kernel_part_alone_is_not_whole_inside_perf(self):
        health = json.loads(in_perf(call_graph.recording("arm64", "dwarf.data"), "health", "--json").stdout)
        self.assertEqual(health["unchecked"], health["samples"])


class Invariant(unittest.TestCase):
    def test_stored_recordings(self):
        for path in call_graph.SERVER.glob("*/perf.data.xz"):
            self.assertGreater(no_harm.check(perfplug, *call_graph.recording(path.parent.name)), 2000)
