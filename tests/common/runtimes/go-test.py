# SPDX-License-Identifier: MIT
"""Go's own table, against the symbols and DWARF of the same program."""
import functools
import re
import struct
import unittest

import call_graph
from code_samples import saved
from harness import folded_stacks, need, perfplug, record, run, scratch
from perf_data import USER, Recording
from runtime_programs import NEW_GO, PROGRAMS

COMPILERS = "go", NEW_GO
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


@functools.cache
def built(compiler, arch="amd64"):
    """The program, and a stripped copy."""
    need(compiler, "llvm-symbolizer")
    path = scratch() / "switches"
    for output, flags in (path, ""), (path.with_name("stripped"), "-s -w"):
        run(compiler, "build", f"-ldflags={flags}", "-o", output, PROGRAMS / "switches.go",
            env={"GOARCH": arch, "CGO_ENABLED": 0})
    return path, path.with_name("stripped")


def instructions(compiler, path, function):
    """[(address, text)], by Go's disassembler."""
    listing = run(compiler, "tool", "objdump", "-s", f"^{re.escape(function)}$", path).stdout
    return [(int(address, 16), text.strip()) for address, text in re.findall(r"\t(0x[0-9a-f]+)\t+\w+\t+(.*)", listing)]


def mapped(path, arch):
    recording = Recording(arch=MACHINES[arch])
    recording.comm(7, "app")
    offset, address, size = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", run("readelf", "-lW", path).stdout).groups()
    recording.mmap(7, int(address, 16), int(size, 16), str(path), offset=int(offset, 16))
    return recording


class Table(unittest.TestCase):
    def test_stripped_program_has_the_names_lines_and_inlined_calls_of_its_dwarf(self):
        for compiler in COMPILERS:
            for arch in MACHINES:
                whole, stripped = built(compiler, arch)
                addresses = [address for name in ("main.leaf", "main.main", "runtime.mallocgc")
                             for address, _ in instructions(compiler, whole, name)]
                recording = mapped(stripped, arch)
                for address in addresses:
                    recording.sample(7, [USER, address])
                text = perfplug("script", "-q", "--no-plugin", "callchain", "-F", "ip,sym,srcline",
                                "-i", saved(recording)).stdout
                ours = [re.findall(r"\w+ (\S+).*\n +(\S+:\d+)", block) for block in text.strip("\n").split("\n\n")]
                answers = run("llvm-symbolizer", "--basenames", "-e", whole, *map(hex, addresses)).stdout
                theirs = [re.findall(r"(\S+)\n(\S+:\d+):", block) for block in answers.strip().split("\n\n")]
                self.assertIn(["main.mix", "main.twice", "main.leaf"], [[name for name, _ in one] for one in ours])
                # A few instructions lie in an inlined call by one table, and just outside by the other.
                self.assertGreater(sum(map(list.__eq__, ours, theirs)), 0.95 * len(addresses), (compiler, arch))

    def test_arm64_frames_by_the_table_and_the_instructions(self):
        for compiler in COMPILERS:
            whole, stripped = built(compiler, "arm64")

            def after_call(caller, callee):
                return next(address + 4 for address, text in instructions(compiler, whole, caller)
                            if text.startswith(f"CALL {callee}("))

            goexit = instructions(compiler, whole, "runtime.goexit.abi0")[1][0]
            in_grow, in_middle = after_call("main.grow", "main.middle"), after_call("main.middle", "main.leaf")
            closure = after_call("main.main.func1", "main.grow")
            recording = mapped(stripped, "arm64")
            leaf = [address for address, text in instructions(compiler, whole, "main.leaf") if text != "?"]
            for address in leaf:
                recording.sample(7, [USER, address, in_grow, closure, goexit, 0])
            recording.sample(7, [USER, in_middle, in_grow, closure, goexit, 0])
            stacks = folded_stacks(perfplug("folded", "--no-inline", "-i", saved(recording)).stdout)
            callers = "app;runtime.goexit;main.main.func1;main.grow;main.middle"
            self.assertEqual(stacks, {callers + ";main.leaf": len(leaf), callers: 1})


class OtherVersions(unittest.TestCase):
    """The stripped program, changed as later versions of Go have changed theirs."""

    def inlined_in(self, change_module):
        whole, stripped = built(NEW_GO)
        image = bytearray(stripped.read_bytes())
        table = int(re.search(r"\.gopclntab +\w+ +(\w+)", run("readelf", "-SW", stripped).stdout)[1], 16)
        start, count = image.rindex(struct.pack("<Q", table)), 64
        words = change_module(list(struct.unpack_from(f"<{count}Q", image, start)))
        struct.pack_into(f"<{count}Q", image, start, *words[:count])
        (changed := scratch() / "changed").write_bytes(image)
        recording = mapped(changed, "amd64")
        for address, _ in instructions(NEW_GO, whole, "main.leaf"):
            recording.sample(7, [USER, address])
        done = perfplug("folded", "-v", "-i", saved(recording))
        return set(re.findall(r"main\.\w+", done.stdout)), re.findall(r"gave up: (\w+)", done.stderr)

    def test_members_of_the_module_may_move(self):
        # Go 1.27 has three more words before gofunc, which is the 41st.
        for place in 39, 1:
            self.assertEqual(self.inlined_in(lambda words: words[:place] + [7, 0, 7] + words[place:]),
                             ({"main.leaf", "main.twice", "main.mix"}, []))

    def test_what_does_not_verify_is_not_used(self):
        self.assertEqual(self.inlined_in(lambda words: words[:40] + [words[40] + 4] + words[41:]),
                         ({"main.leaf"}, ["inlined_calls"]))
        self.assertEqual(self.inlined_in(lambda words: words[:1] + [0] * len(words)), (set(), ["runtime_table"]))

    def test_function_values_may_be_in_a_section_of_any_name(self):
        need(NEW_GO)
        program = scratch() / "values"
        run(NEW_GO, "build", "-o", program, PROGRAMS / "values.go", env={"CGO_ENABLED": 0})
        program.write_bytes(program.read_bytes().replace(b"\0.rodata\0", b"\0.go.fun\0"))
        self.assertNotIn(" .rodata ", run("readelf", "-SW", program).stdout)
        data = record(scratch() / "perf.data", "-N", "-g", "-F", "1999", program, event="cpu-clock:u")
        stacks = folded_stacks(perfplug("folded", "--no-inline", "-S", "main.leaf", "-i", data).stdout)
        self.assertEqual({stack.partition("main.repeat;")[2] for stack in stacks}, {"[missing];main.leaf"})


class StackSwitches(unittest.TestCase):
    def test_clone_has_its_callers_in_the_parent_and_none_in_the_new_thread(self):
        for compiler in COMPILERS:
            for arch in MACHINES:
                whole, stripped = built(compiler, arch)
                clone = [one for one in instructions(compiler, whole, "runtime.clone.abi0") if one[1] != "?"]
                child = [text for _, text in clone].index("RET") + 1
                goexit = instructions(compiler, whole, "runtime.goexit.abi0")[1][0]
                for part, is_alone in (clone[:child], False), (clone[child:], True):
                    recording = mapped(stripped, arch)
                    for address, _ in part:
                        recording.sample(7, [USER, address, goexit, 0])
                    stacks = folded_stacks(perfplug("folded", "--no-inline", "-i", saved(recording)).stdout)
                    self.assertEqual(stacks.get("app;runtime.clone", 0), len(part) * is_alone, (compiler, arch, stacks))

    def test_stack_reaches_a_root_or_is_marked_and_no_switch_invents_a_caller(self):
        for compiler in COMPILERS:
            for how in ("-g",), ("--call-graph", "dwarf,32768"):
                data = record(scratch() / "perf.data", "-N", "-F", "1999", *how, built(compiler)[1], event="cpu-clock:u")
                stacks = folded_stacks(perfplug("folded", "--no-inline", "--weight", "samples", "-i", data).stdout)
                whole = {stack: count for stack, count in stacks.items()
                         if not call_graph.MARKERS & set(stack.split(";"))}
                self.assertGreater(sum(whole.values()), sum(stacks.values()) / 3)
                for stack in whole:
                    self.assertRegex(stack, r"^stripped;(runtime\.(goexit|mstart|rt0_go|mcall|clone(?!;.*main))|_rt0_|\[unknown\]$)")
                    if "main.leaf" in stack:
                        self.assertRegex(stack, r"goexit;main.main.func1;(main.grow;){13}main.middle;main.leaf")
                    self.assertNotRegex(stack, r"runtime\.newproc;runtime\.(morestack|mcall)")
