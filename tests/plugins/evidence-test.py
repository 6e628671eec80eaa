# SPDX-License-Identifier: MIT
"""Code whose CFI or other records are absent or mislead, and whose instructions show the truth."""
import json
import platform
import re
import unittest

from code_samples import BASE, PID, build_id, offsets_of, saved, symbols
from harness import DATA, build, folded_stacks, need, perfplug, record, run, scratch
from perf_data import KERNEL, USER, Recording

SOURCES = DATA / "callchain"
START = "_start;[^;]*;[^;]*;main"


def stacks_in(data, *arguments):
    text = perfplug("folded", "--no-inline", "--weight", "samples", "-i", data, *arguments).stdout
    return {stack.partition(";")[2]: count for stack, count in folded_stacks(text).items()}


def health_of(data, *arguments):
    return json.loads(perfplug("health", "--json", "-i", data, *arguments).stdout)


def dumps_of(*command, event="cpu-clock:u", rate=("-F", "999"), size=8192):
    return record(scratch() / "perf.data", "-N", *rate, "--call-graph", f"dwarf,{size}", *command, event=event)


def after_calls(program, function):
    listing = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", program).stdout
    return [int(address, 16) for address in re.findall(r"\tcall.*\n *(\w+):", listing)]


class OnX86(unittest.TestCase):
    def setUp(self):
        if platform.machine() != "x86_64":
            self.skipTest("needs x86-64")


class Recorded(OnX86):
    def test_assembly_that_realigns_its_stack(self):
        chain = "in_register", "above_buffer", "at_frame_pointer", "in_scratch_register"
        program = build(scratch() / "app", SOURCES / "realigned.s", "-g0")
        stacks = stacks_in(dumps_of(program), "-S", ",".join(chain))
        self.assertEqual({re.sub(f"^{START};", "", stack) for stack in stacks},
                         {";".join(chain[:depth]) for depth in (1, 2, 3, 4)})
        self.assertIn(" rbx+32* ", perfplug("explain", program, "in_register").stdout)
        self.assertIn(" [rsp+96]+16* ", perfplug("explain", program, "above_buffer").stdout)

    def test_cfi_that_leaves_out_the_frame_pointer(self):
        program = build(scratch() / "app", SOURCES / "silent-cfi.s", "-g0")
        stacks = stacks_in(dumps_of(program), "-S", "leaf")
        self.assertEqual({re.sub(f"^{START};", "", stack) for stack in stacks}, {"leaf"})

    def test_luajit_traces(self):
        need("luajit")
        stacks = stacks_in(dumps_of("luajit", SOURCES / "traces.lua"))
        whole = sum(count for stack, count in stacks.items() if re.match("_start;.*;lua_cpcall;.*;lua_pcall;", stack))
        self.assertGreater(whole, 0.9 * sum(stacks.values()), stacks)

    def test_stale_return_address_in_a_traces_spill_slots(self):
        data = dumps_of(build(scratch() / "app", SOURCES / "shared-frame.c", "-fomit-frame-pointer"))
        stacks = stacks_in(data)
        self.assertRegex(max(stacks, key=stacks.get), rf"^{START};lua_pcall;\[unknown\]$")

    def test_new_task_has_no_caller_at_its_first_instruction(self):
        # The child has yet to map the page that it starts in. With short dumps, all faults fit perf's buffer.
        program = build(scratch() / "app", SOURCES / "clones.c")
        stacks = stacks_in(dumps_of(program, event="page-faults:u", rate=("-c", "1"), size=512))
        self.assertEqual([stack for stack in stacks if "decoy" in stack], [])
        self.assertGreaterEqual(sum(count for stack, count in stacks.items() if re.fullmatch("_*clone", stack)), 10)  # of 20

    def test_clone_without_a_stack_keeps_its_callers(self):
        stacks = stacks_in(dumps_of(build(scratch() / "app", SOURCES / "forks.c", "-O2")), "-S", "spin")
        self.assertEqual({re.sub(f"^{START};", "", stack) for stack in stacks}, {"outer;start;spin"})

    def test_pointer_that_counts_from_its_table(self):
        for flags in ("-fpie", "-pie"), ("-fno-pie", "-no-pie"), ("-fpie", "-pie", "-DHEADER=8"):
            program = build(scratch() / "app", SOURCES / "distances.c", "-O2", "-fno-omit-frame-pointer",
                            "-momit-leaf-frame-pointer", *flags)
            data = record(scratch() / "perf.data", "-N", "-g", program, event="cpu-clock:u")
            callers = {stack.partition("drive;")[2] for stack in stacks_in(data, "-S", "leaf")}
            self.assertIn(callers, ({"real;leaf"}, {"[missing];leaf"}), flags)


class MadeUp(OnX86):
    JIT = 2 * BASE

    def start(self, source):
        (path := scratch() / "app.c").write_text(source)
        self.program = build(path.with_suffix(""), path, "-O0", "-static")
        self.made = Recording()
        self.made.comm(PID, "app")
        self.made.mmap(PID, BASE, self.program.stat().st_size, str(self.program), build_id=build_id(self.program))

    def mapped(self, *addresses):
        return [BASE + offset for offset in offsets_of(self.program, addresses)]

    def callers(self, *functions):
        return self.mapped(*(after_calls(self.program, name)[0] for name in functions), self.root())

    def root(self):
        listing = run("objdump", "--disassemble=__libc_start_call_main", "--no-show-raw-insn", self.program).stdout
        return int(re.search(r"\tcall +\*.*\n *(\w+):", listing)[1], 16)

    def test_kernels_frames_tell_a_new_task_from_its_parent(self):
        self.start('void spawn(void) { __asm__("mov $56, %eax; syscall; either: test %eax, %eax; jnz 1f;"'
                   '"call *%rbx; 1:"); } int main(void) { spawn(); }')
        text = 0xFFFFFFFF81000000
        self.made.kernel_mmap(text, 0x1000)
        (kallsyms := scratch() / "kallsyms").write_text(
            f"{text:x} T _text\n{text + 16:x} T ret_from_fork\n{text + 32:x} T kernel_clone\n{text + 48:x} T _etext\n")
        for offset in 16, 32:
            self.made.sample(PID, [KERNEL, text + offset, USER, *self.mapped(symbols(self.program)["either"][0]),
                                   *self.callers("main")])
        stacks = stacks_in(saved(self.made), "--kallsyms", kallsyms)
        self.assertEqual({stack.replace("either", "spawn") for stack in stacks},
                         {"spawn;ret_from_fork", "__libc_start_call_main;main;spawn;kernel_clone"})

    def test_bytes_of_a_jit_are_believed_only_if_they_can_be_code(self):
        frameless = "1: dec %rdi; jnz 1b; ret"
        for code, stack in ((frameless, "main;caller;[missing];jitted"), (".fill 8, 1, 0", "main;caller;jitted"),
                            (".fill 8, 1, 0x90", "main;caller;jitted"), ("nop; .fill 7, 1, 6; ret", "main;caller;jitted")):
            self.start("void caller(void (*code)(void)) { code(); } int main(void) { caller(0); }")
            (source := scratch() / "jitted.s").write_text(
                f".type jitted, @function; jitted: .fill 8, 1, 0x90; {code}; .size jitted, . - jitted\n")
            jitted = build(source.with_name(f"jitted-{PID}-1.so"), source, "-shared", "-nostdlib")
            self.made.mmap(PID, self.JIT, jitted.stat().st_size, str(jitted))
            leaf = self.JIT + offsets_of(jitted, [symbols(jitted)["jitted"][0]])[0] + 8
            self.made.sample(PID, [USER, leaf, *self.callers("caller", "main")])
            self.assertEqual(list(stacks_in(data := saved(self.made))), [f"__libc_start_call_main;{stack}"], code)
            said = perfplug("health", "-v", "-i", data).stderr
            self.assertEqual(bool(re.search(f"gave up: jit_bytes 1: .* in {jitted}\n", said)), code != frameless, said)

    def test_erlang_process_starts_at_normal_exit(self):
        names = "$erts_beamasm:normal_exit/0", "$app:main/0", "$app:leaf/1-CodeInfoPrologue", "$app:leaf/1"
        (root := scratch()).joinpath("tmp").mkdir()
        (root / f"tmp/perf-{PID}.map").write_text(
            "".join(f"0x{self.JIT + 256 * index:x} 100 {name}\n" for index, name in enumerate(names)))
        bottom, main, prologue, leaf = (self.JIT + 256 * index + 32 for index in range(len(names)))
        made = Recording()
        made.mmap(PID, self.JIT, 0x1000, "//anon")
        for chain in [leaf, main, bottom, 0x1234], [prologue, bottom], [leaf, main]:
            made.sample(PID, [USER, *chain])
        self.assertEqual(set(stacks_in(data := saved(made), "--symfs", root)), {
            "$erts_beamasm:normal_exit/0;$app:main/0;$app:leaf/1", "[truncated];$app:main/0;$app:leaf/1",
            "$erts_beamasm:normal_exit/0;[missing];$app:leaf/1-CodeInfoPrologue"})
        self.assertEqual(health_of(data, "--symfs", root)["whole"], 1)
