# SPDX-License-Identifier: MIT
"""BPF frames and `perfplug bpf`, on recordings that the tests make up."""
import json
import unittest

import bpf_data
import harness
import perf_data
from bpf_data import Function, Program

KERNEL_TEXT, MAIN, HELPER, TRAMPOLINE = 0xffffffff81000000, 0xffffffffc0001000, 0xffffffffc0001100, 0xffffffffc0002000
# push %rbp; call HELPER; pop %rbp; ret
MAIN_CODE = bytes.fromhex("55 e8fa000000 5d c3")
# xor %eax, %eax; a byte that is no instruction; ret
HELPER_CODE = bytes.fromhex("31c0 06 c3")
NAME = "drop_unwanted_packets"
DROP = Program(5, [
    Function(NAME, MAIN, MAIN_CODE,
             [(0, 10, "int drop(void)"), (1, 11, "\tnothing;"), (1, 12, "\tcheck();"), (6, 13, "\treturn 0;")]),
    Function("check", HELPER, HELPER_CODE, [(0, 3, "\tx = 0;"), (2, 0, ""), (3, 4, "\treturn x;")])])
SUCCESSOR = Program(6, [Function("successor", MAIN, bytes(8), [(0, 77, "other();")])], file="other.c", type=2)
PLAIN = Program(9, [Function("plain", MAIN + 0x800, bytes(8))], file=None, type=1000)
SCRIPT = "script", "-F", "ip,sym,srcline", "--no-plugin", "callchain"


def setUpModule():
    harness.need_plugin("bpf")


def new_recording(*programs, info_size=bpf_data.INFO_SIZE, **options):
    recording = perf_data.Recording(**options)
    recording.kernel_mmap(KERNEL_TEXT, 0x10000)
    recording.comm(7, "app")
    bpf_data.store(recording, *programs, info_size=info_size)
    return recording


def hit(recording, *addresses, times=1):
    for _ in range(times):
        recording.sample(7, [perf_data.KERNEL, *addresses])


def saved(recording, pipe=False):
    return recording.write(harness.scratch() / "perf.data", pipe)


def usual(time=None, **options):
    """Of 10 samples, 3 are in check(), 2 in a kernel function that it called, and 1 in its caller."""
    recording = new_recording(DROP, PLAIN, **options)
    bpf_data.load(recording, DROP, time)
    hit(recording, HELPER, MAIN + 6, times=3)
    hit(recording, KERNEL_TEXT, HELPER + 2, MAIN + 6, times=2)
    hit(recording, MAIN + 6)
    hit(recording, KERNEL_TEXT, times=4)
    return recording


def one_sample(program, address, **options):
    recording = new_recording(program, **options)
    bpf_data.load(recording, program)
    hit(recording, address)
    return recording


def frames(done):
    """The name and the line of each BPF frame that `script` printed."""
    lines = done.stdout.splitlines() + [""]
    return [(line.split()[1], after.strip() if ".c:" in after else None)
            for line, after in zip(lines, lines[1:]) if line.startswith("\t") and " bpf_" in line]


def script(recording):
    return harness.perfplug(*SCRIPT, "-i", saved(recording))


def report(recording, *options):
    return json.loads(harness.perfplug("bpf", "-i", saved(recording), "--json", *options).stdout)


def columns(objects, *keys):
    return [tuple(entry[key] for key in keys) for entry in objects]


class Frames(unittest.TestCase):
    CALLER, CALLEE = map(DROP.symbol, DROP.functions)
    USUAL = [(CALLEE, "prog.bpf.c:3"), (CALLER, "prog.bpf.c:12")] * 5 + [(CALLER, "prog.bpf.c:13")]

    def test_a_leaf_gets_its_line_and_a_caller_that_of_its_call(self):
        for options in {}, {"time": 0}, {"big_endian": True, "arch": "ppc64"}, {"info_size": 192}, {"info_size": 264}:
            with self.subTest(options):
                self.assertEqual(frames(script(usual(**options))), self.USUAL)

    def test_the_same_inside_perf(self):
        self.assertEqual(frames(harness.in_perf(["-i", saved(usual())], *SCRIPT)), self.USUAL)

    def test_perf_reading_a_pipe_says_what_is_lost(self):
        done = harness.in_perf(["-i", "-"], *SCRIPT, input=usual().as_pipe(), text=False)
        self.assertIn(b"BPF frames have no source lines", done.stderr)

    def test_a_reused_address_gets_the_program_of_its_time(self):
        missed = Program(8, SUCCESSOR.functions)
        recording = new_recording(DROP, SUCCESSOR)
        for program in DROP, SUCCESSOR, missed:
            bpf_data.load(recording, program)
            hit(recording, MAIN)
            bpf_data.unload(recording, program)
        hit(recording, MAIN)
        done = script(recording)
        self.assertEqual([line for _, line in frames(done)], ["prog.bpf.c:10", "other.c:77", None])
        self.assertIn("perf record missed them", done.stderr)
        self.assertEqual(columns(report(recording)["programs"], "id", "self"), [(5, 1), (6, 1), (8, 1)])

    def test_two_threads_load_at_once(self):
        other = Program(6, [Function("other", TRAMPOLINE, bytes(8), [(0, 77, "other();")])])
        recording = new_recording(DROP, other)
        recording.ksymbol(TRAMPOLINE, 8, other.symbol(other.functions[0]), pid=8)
        bpf_data.load(recording, DROP)
        bpf_data.load(recording, Program(other.id, []), pid=8)
        hit(recording, TRAMPOLINE, MAIN + 6)
        self.assertEqual([line for _, line in frames(script(recording))], ["prog.bpf.c:77", "prog.bpf.c:12"])

    def test_trampolines_and_programs_without_btf_keep_their_names(self):
        recording = new_recording(DROP, PLAIN)
        recording.ksymbol(TRAMPOLINE, 64, "bpf_trampoline_6442")
        bpf_data.load(recording, PLAIN)
        hit(recording, MAIN + 0x800, TRAMPOLINE + 9)
        self.assertEqual(frames(script(recording)),
                         [(PLAIN.symbol(PLAIN.functions[0]), None), ("bpf_trampoline_6442", None)])
        self.assertEqual(columns(report(recording)["programs"][:2], "id", "type", "name", "size", "total"),
                         [(9, "type_1000", "plain", 8, 1), (None, None, "bpf_trampoline_6442", 64, 1)])

    def test_btf_names_a_subprogram_that_the_kernel_did_not(self):
        recording = new_recording(DROP)
        bpf_data.load(recording, DROP, names=[self.CALLER, "bpf_prog_ffffffffffffffff_F"])
        hit(recording, HELPER + 2)
        self.assertEqual(frames(script(recording)), [("bpf_prog_ffffffffffffffff_check", None)])

    def test_damaged_sections_cost_only_the_lines(self):
        for number in bpf_data.FEATURE_BPF_PROG_INFO, bpf_data.FEATURE_BPF_BTF:
            for damage in (lambda section: section[:40], lambda section: section[:8] + b"\xff" * (len(section) - 8)):
                recording = usual()
                recording.features[number] = damage(recording.features[number])
                done = script(recording)
                self.assertEqual(frames(done), [(name, None) for name, _ in self.USUAL])
                self.assertIn("BTF are damaged", done.stderr)

    def test_a_pipe_from_another_machine_says_why_it_has_no_lines(self):
        recording = usual()
        bpf_data.store(recording)
        done = harness.perfplug(*SCRIPT, "-i", saved(recording, pipe=True))
        self.assertEqual(frames(done), [(name, None) for name, _ in self.USUAL])
        self.assertIn("is of another kernel; record to a file", done.stderr)


class Command(unittest.TestCase):
    def words(self, recording, *options):
        return [line.split() for line in harness.perfplug("bpf", "-i", saved(recording), *options).stdout.splitlines()]

    def test_json_counts_samples_in_and_below_each_line(self):
        found = report(usual())
        self.assertEqual(columns([found], "event", "samples", "samples_in_bpf"), [("cpu-clock", 10, 6)])
        self.assertEqual(columns(found["programs"], "id", "type", "name", "tag", "size", "total", "self"),
                         [(5, "xdp", NAME, DROP.tag.hex(), 12, 6, 4), (9, "type_1000", "plain", DROP.tag.hex(), 8, 0, 0)])
        program = found["programs"][0]
        self.assertEqual(columns(program["functions"], "name", "address", "size", "total", "self"),
                         [(NAME, hex(MAIN), 8, 6, 1), ("check", hex(HELPER), 4, 5, 3)])
        self.assertEqual(columns(program["lines"], "function", "file", "line", "source", "total", "self"),
                         [("check", DROP.file, 3, "\tx = 0;", 5, 3), (NAME, DROP.file, 12, "\tcheck();", 5, 0),
                          (NAME, DROP.file, 13, "\treturn 0;", 1, 1)])

    def test_text_lists_programs_and_hot_lines(self):
        rows = self.words(usual())
        self.assertIn(f"60.0% 6 4 5 xdp 12 {NAME}".split(), rows)
        self.assertIn("50.0% 5 3 check prog.bpf.c:3 x = 0;".split(), rows)
        self.assertEqual(self.words(new_recording()), ["The recording holds no BPF programs.".split()])

    def test_annotate_puts_lines_over_instructions(self):
        rows = self.words(usual(), "--annotate", NAME)
        call = rows.index(["prog.bpf.c:12", "check();"]) + 1
        self.assertEqual(rows[call], ["5", f"{MAIN + 1:x}", "+0x1", "call", hex(HELPER)])
        self.assertEqual(rows[call + 2], ["1", "1", f"{MAIN + 6:x}", "+0x6", "pop", "%rbp"])

    def test_annotate_takes_a_function_a_symbol_or_an_id(self):
        for name, functions in ("check", 1), (DROP.symbol(DROP.functions[1]), 1), ("5", 2):
            (program,) = report(usual(), "--annotate", name)["programs"]
            self.assertEqual(len(program["functions"]), functions)
            self.assertEqual(columns(program["functions"][-1]["instructions"], "bytes", "text", "line", "self"),
                             [("31c0", "xor %eax, %eax", 3, 3), ("06", "(bad)", None, 0), ("c3", "ret", 4, 0)])
        done = harness.perfplug("bpf", "-i", saved(usual()), "--annotate", "nothing", status=1)
        self.assertIn(f"there are {NAME}, plain", done.stderr)
        harness.in_perf(["-i", saved(usual())], "bpf", "--annotate", "nothing", status=1)

    def test_other_architectures_are_disassembled_or_show_words(self):
        program = Program(5, [Function("f", MAIN, bytes.fromhex("1f2003d5c0035fd6"), [(0, 1, "f();")])])
        for arch, texts in ("aarch64", ("nop", "ret")), ("mips64", ("1f2003d5", "c0035fd6")):
            self.assertEqual(self.words(one_sample(program, MAIN + 4, arch=arch), "--annotate", "f")[-2:],
                             [[f"{MAIN:x}", "+0x0", texts[0]], ["1", "1", f"{MAIN + 4:x}", "+0x4", texts[1]]])

    def test_source_text_stays_text(self):
        program = Program(5, [Function("f", MAIN, bytes(8), [(0, 1, '\x1b[2J"\n\udcff')])], file="a\x07.c")
        recording = one_sample(program, MAIN)
        self.assertEqual(report(recording)["programs"][0]["lines"][0]["source"], '\x1b[2J"\n\\xff')
        self.assertEqual(self.words(recording)[-1][-2:], [r"a\x07.c:1", r'\x1b[2J"\x0a\xff'])

    def test_options_that_would_be_ignored_are_refused(self):
        path = saved(usual())
        for words in (["folded", "--json"], ["script", "--annotate", "f"], ["folded", "--live"], ["bpf", "5"],
                      ["bpf", "--live", "5"], ["bpf", "--weight", "period"]):
            with self.subTest(words):
                self.assertEqual(harness.perfplug(*words, "-i", path, status=2).stdout, "")

    def test_live_refuses_a_path_that_is_not_pinned(self):
        self.assertIn("is not a pinned BPF program", harness.perfplug("bpf", "--live", __file__, status=1).stderr)
        self.assertIn("No such file", harness.perfplug("bpf", "--live", harness.scratch() / "x", status=1).stderr)


class UserCode(unittest.TestCase):
    def test_its_absence_is_not_warned_of(self):
        recording = usual()
        recording.mmap(7, 0x400000, 0x1000, "/absent/app")
        hit(recording, HELPER, perf_data.USER, 0x400010, 0x400020)
        self.assertIn("/absent/app", harness.perfplug("folded", "-i", saved(recording)).stderr)
        self.assertNotRegex(harness.perfplug("bpf", "-i", saved(recording)).stderr, "/absent/app|checkable")
