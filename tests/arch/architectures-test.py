# SPDX-License-Identifier: MIT
"""From end to end, what depends on a process's word size, or on its kernel's."""
import json
import re
import struct
import unittest

import call_graph
from call_graph import SERVER, judge, percent_right, wrong_outside_vdso
from code_samples import build_id, saved, symbols
from harness import DATA, build, folded_stacks, in_perf, need, perfplug, record, run, scratch
from perf_data import REGS_USER, STACK_USER, USER, USUAL, Event, Recording

FOLDED = "folded", "--no-inline", "--weight", "samples", "--mark", "kernel"
HANDLERS_ENTRY = re.compile(r";send_response;on_signal($|;\w+_\[k])")


class KnownCallGraph(unittest.TestCase):
    counted = staticmethod(dict)

    def assert_right(self, percent, *arguments, folded=None):
        verdicts = judge(perfplug(*FOLDED, *arguments).stdout if folded is None else folded, *arguments)
        # A chain doesn't show that a function without a frame was entered as a signal's handler.
        self.assertEqual([stack for stack in wrong_outside_vdso(verdicts) if not HANDLERS_ENTRY.search(stack)], [])
        self.assertGreater(percent_right(self.counted(verdicts)), percent)
        return verdicts

    def assert_unwound(self, percent, *arguments):
        """Gives whether a right stack leads through the signal."""
        verdicts = self.assert_right(percent, *arguments)
        # The frame pointer leads from the vDSO's trampoline straight to the root, if the program keeps none.
        self.assertNotRegex("\n".join(verdicts["foreign"]), r";_start;\[unknown\]")
        return any(re.search("ask_for_report;system_call;.*;on_signal;sum_counters", stack) for stack in verdicts["right"])


class RecordedInGuests(KnownCallGraph):
    def test_stack_dumps(self):
        for arch in "i386", "s390x":
            self.assertTrue(self.assert_unwound(99, *call_graph.recording(arch, "dwarf.data")))

    def test_kernels_chains_are_wrong_as_recorded(self):
        for arch in "i386", "s390x":
            folded = perfplug(*FOLDED, *call_graph.recording(arch), "--no-plugin", "callchain").stdout
            self.assertLess(percent_right(judge(folded, *call_graph.recording(arch))), 60)

    def test_kernels_chains_in_both_hosts(self):
        for arch in "i386", "s390x":
            arguments = call_graph.recording(arch)
            self.assert_right(95, *arguments)
            self.assert_right(95, *arguments, folded=in_perf(arguments, *FOLDED).stdout)


class ThirtyTwoBitProcess(KnownCallGraph):
    counted = staticmethod(call_graph.in_user_mode)
    COMPILER = "i686-linux-gnu-gcc"
    FREESTANDING = "-static", "-nostdlib", "-fno-pie"
    DUMPS = "--call-graph", "dwarf,16384", "-F", "3000"

    def recorded(self, source, flags, *options):
        program = build(scratch() / "server", source, *flags, compiler=self.COMPILER)
        try:
            run(program)
        except OSError:
            self.skipTest("this kernel runs no 32-bit x86 programs")
        return record(program.parent / "perf.data", *options, program)

    def test_frame_pointers(self):
        data = self.recorded(SERVER / "server.c", self.FREESTANDING, "-g", "-F", "20000")
        self.assert_right(85, "-i", data)

    def test_frame_pointers_through_the_gate(self):
        data = self.recorded(DATA / "callchain/system-calls.c", ["-static"], "-g")
        stacks = folded_stacks(perfplug(*FOLDED, "-i", data).stdout)
        in_gate = [stack for stack in stacks if re.search(r";main;.*(\[unknown\]|__kernel_vsyscall)", stack)]
        self.assertTrue(in_gate)
        for stack in in_gate:
            self.assertRegex(stack, r";main;ask;\w*getppid;|\[missing\]")
        self.assertRegex("\n".join(in_gate), r";main;ask;\w*getppid;")

    def test_stack_dumps_by_cfi_and_by_instructions(self):
        for flags in [], ["-g0", "-fno-asynchronous-unwind-tables", "-mpreferred-stack-boundary=2"]:
            # The handler gets about three samples in a run, so some runs have none.
            recordings = (self.recorded(SERVER / "server.c", [*self.FREESTANDING, "-fomit-frame-pointer", *flags], *self.DUMPS)
                          for _ in range(10))
            # A few samples are in the signal trampoline of a 32-bit vDSO, whose file we lack.
            self.assertTrue(any(self.assert_unwound(92, "-i", data) for data in recordings))

    def test_stack_dumps_through_the_gate_and_both_kinds_of_signal_frame(self):
        data = self.recorded(DATA / "callchain/two-signals.c", ["-static"], *self.DUMPS)
        stacks = folded_stacks(perfplug(*FOLDED, "-i", data).stdout)
        for handler in "without_siginfo", "with_siginfo":
            inside = [stack for stack in stacks if f";{handler};spin" in stack]
            self.assertTrue(inside)
            for stack in inside:
                self.assertRegex(stack, rf"^server;_start;.*;main;send;\w*kill;[^;]+;[^;]+;{handler};spin")
        health = json.loads(perfplug("health", "--json", "-i", data).stdout)
        self.assertGreater(health["whole"], 0.9 * health["samples"])


class MadeUpDumps(unittest.TestCase):
    STACK = 0x7F000000

    def recording(self, arch, registers, big_endian=False):
        """`registers` are those that samples have, by the kernel's numbers."""
        event = Event(sample_type=USUAL | REGS_USER | STACK_USER, sample_stack_user=64,
                      sample_regs_user=sum(1 << number for number in registers))
        recording = Recording(event, arch=arch, big_endian=big_endian)
        recording.comm(7, "app")
        return recording

    def addresses(self, recording):
        return [int(word, 16) for word in perfplug("script", "-i", saved(recording), "-F", "ip").stdout.split()]

    def test_arm64_return_addresses_are_signed_above_any_width(self):
        need("aarch64-linux-gnu-gcc")
        source = scratch() / "a.s"
        source.write_text("""
            .type _start, @function; .type leaf, @function; .globl _start
            _start: .cfi_startproc; .cfi_undefined x30; bl leaf; brk 0; .cfi_endproc; .size _start, . - _start
            leaf: .cfi_startproc; ret; .cfi_endproc; .size leaf, . - leaf
        """)
        program = source.with_suffix("")
        run("aarch64-linux-gnu-gcc", "-nostdlib", "-static-pie", "-Wl,--build-id", "-o", program, source)
        labels = {name: address for name, (address, _) in symbols(program).items()}
        for width in 39, 42, 48, 52:
            base = (1 << width) - (1 << 30)
            leaf, signed = base + labels["leaf"], base + labels["_start"] + 4 | (1 << 55) - (1 << width)
            dumped = self.recording("aarch64", [30, 31, 32])
            walked = Recording(Event(sample_type=USUAL | REGS_USER, sample_regs_user=1 << 30), arch="aarch64")
            walked.comm(7, "app")
            for recording in dumped, walked:
                recording.mmap(7, base, 1 << 20, str(program), build_id=build_id(program))
            dumped.sample(7, ip=leaf, registers=[signed, self.STACK, leaf], stack=bytes(8))
            walked.sample(7, [USER, leaf], registers=[signed])
            for recording in dumped, walked:
                self.assertEqual(folded_stacks(perfplug(*FOLDED, "-i", saved(recording)).stdout),
                                 {"app;_start;leaf": 1}, width)

    def test_a_null_back_chain_ends_a_powerpc_thread(self):
        need("powerpc64le-linux-gnu-gcc")
        source = scratch() / "a.s"
        source.write_text("""
            .abiversion 2; .type _start, @function; .type clone, @function; .type leaf, @function; .globl _start
            leaf: .cfi_startproc; blr; .cfi_endproc; .size leaf, . - leaf
            clone: sc; bnelr; bctrl; trap; .size clone, . - clone
            _start: .fill 64, 4, 0x60000000; trap; .size _start, . - _start
        """)
        program = source.with_suffix("")
        run("powerpc64le-linux-gnu-gcc", "-nostdlib", "-shared", "-Wl,--build-id", "-o", program, source)
        base, labels = 1 << 30, {name: address for name, (address, _) in symbols(program).items()}
        r1, nip, link = 1, 32, 36
        for back_chain, wanted in (0, "app;clone;leaf"), (self.STACK + 32, "app;[truncated];clone;leaf"):
            recording = self.recording("ppc64le", [r1, nip, link])
            recording.mmap(7, base, 1 << 20, str(program), build_id=build_id(program))
            recording.sample(7, ip=base + labels["leaf"], registers=[self.STACK, base + labels["leaf"], base + labels["clone"] + 12],
                             stack=struct.pack("<Q56x", back_chain))
            self.assertEqual(folded_stacks(perfplug(*FOLDED, "-i", saved(recording)).stdout), {wanted: 1})

    def test_32_bit_powerpc_keeps_lr_in_word_1(self):
        for arch in "ppc64", "ppc":
            recording = self.recording(arch, [1, 32], big_endian=True)
            recording.mmap(7, 0, 1 << 20, "/absent")
            frames = [self.STACK + 16, 0, 0, 0, self.STACK + 32, 0x2000, 0x9000, 0, 0, 0x3000, 0x9000, 0]
            recording.sample(7, ip=0x1000, registers=[self.STACK, 0x1000], stack=struct.pack(">12I", *frames), abi=1)
            self.assertEqual(self.addresses(recording)[:3], [0x1000, 0x2000 - 1, 0x3000 - 1])

    def test_32_bit_arm_process_is_walked_by_r11(self):
        recording = self.recording("aarch64", [11, 29, 31, 32])
        recording.mmap(7, 0, 1 << 20, "/absent")
        records = [self.STACK + 12, 0x2000, 0, 0x3001]
        recording.sample(7, ip=0x1000, registers=[self.STACK + 4, 0, self.STACK, 0x1000],
                         stack=struct.pack("<4I", *records), abi=1)
        self.assertEqual(self.addresses(recording)[:3], [0x1000, 0x2000 - 1, 0x3000 - 1])
