# SPDX-License-Identifier: MIT
"""The text of `script`, against the installed perf's."""
import functools
import itertools
import os
import random
import unittest

import perf_data as pd
from code_samples import BASE, PID, frame_names, offsets_of, perf_script, program, saved, script, symbols
from harness import need_plugin, perfplug, record, scratch

RICH = pd.USUAL | pd.CPU | pd.ADDR | pd.WEIGHT | pd.DATA_SRC | pd.BRANCH_STACK | pd.REGS_USER
HARDWARE, SOFTWARE, RAW_TYPE, PAGE_FAULTS, BPF_OUTPUT = 0, 1, 4, 2, 10
TEXT = 0xffffffff81000000


def app():
    return program("app.c", "-gdwarf-4")


def started(*events, **options):
    """A recording with the program mapped, and addresses in its functions and data."""
    made = pd.Recording(*events, **options)
    made.kernel_mmap(TEXT, 0x1000000)
    made.comm(PID, "my app")
    made.mmap(PID, BASE, app().stat().st_size, str(app()))
    known = symbols(app())
    return made, [BASE + offset + 1 for offset in offsets_of(app(), [known[name][0] for name in ("hidden", "exported", "main")])]


def varied(*events, pipe=False, data_src_bits=43, **options):
    made, code = started(*events, **options)
    made.fork(PID, PID, tid=1234567)
    pick = random.Random(1)
    for index in range(60):
        event = index % len(made.events)
        flags = {name: pick.getrandbits(width) for name, (_, width) in pd.BRANCH_FLAGS.items()}
        made.sample(PID, [pd.KERNEL, TEXT + index, pd.USER, *code, 0x1234] if index % 3 else [pd.USER, *code[index % 2:]],
                    event=event, tid=pick.choice([PID, 1234567, 9]), cpu=pick.choice([0, 12, 1000]),
                    time=10**10 + index**8, period=7**(index % 14), addr=pick.choice([*code, TEXT, 0]),
                    weight=index, branches=[(code[0], TEXT + 1, flags), (5, code[1], {})][:index % 3],
                    data_src=pick.getrandbits(data_src_bits) & pick.getrandbits(43) & pick.getrandbits(43),
                    registers=[pick.getrandbits(64) for _ in range(made.events[event].sample_regs_user.bit_count())])
    return saved(made, pipe=pipe)


@functools.cache
def rich():
    return varied(pd.Event(sample_type=RICH, sample_regs_user=0xff0fff))


@functools.cache
def recorded(*options):
    return record(scratch() / "perf.data", "-N", *options, app(), "30000000", event=None, with_bpf=True)


@functools.cache
def kallsyms():
    """Without one, perf would name a made-up kernel's frames from the running kernel."""
    path = scratch() / "kallsyms"
    path.write_text(f"{TEXT:x} T _text\n{TEXT + 0x20:x} T sys_read\n{TEXT + 0x1000:x} T _etext\n")
    return path


class AsPerf(unittest.TestCase):
    def same(self, data, *arguments):
        with self.subTest(arguments):
            got, wanted = (tool(data, "--no-inline", "--kallsyms", kallsyms(), *arguments).stdout
                           for tool in (script, perf_script))
            self.assertTrue(wanted.strip())
            # Line by line, because unittest takes minutes to show how two long lists differ.
            for pair in itertools.zip_longest(got.split("\n"), wanted.split("\n")):
                self.assertEqual(*pair)

    def test_default_and_options(self):
        for arguments in ([], ["--ns"], ["-G"], ["--max-stack", "2"], ["--hide-call", "--ns"]):
            self.same(rich(), *arguments)

    def test_each_field(self):
        for fields in ("comm", "pid", "tid", "pid,tid", "cpu", "misc", "time", "period", "event", "ip", "ip,sym", "ip,dso",
                       "ip,sym,symoff", "addr", "weight", "uregs", "brstack", "brstack,dso", "brstacksym", "brstacksym,dso",
                       "comm,sym", "event,addr,weight,ip,uregs,brstack"):
            self.same(rich(), "-F", fields)
        self.same(rich(), "-G", "-F", "comm,ip,sym,srcline")

    def test_changes_and_types(self):
        two = varied(pd.Event("cycles:u", RICH | pd.IDENTIFIER, HARDWARE, period=1000),
                     pd.Event("cpu-clock", RICH | pd.IDENTIFIER))
        for arguments in (["+pid"], ["-cpu,-period"], ["+addr,-dso"], ["sw:comm,tid"], ["hw:+pid"], ["sw:"],
                          ["comm", "-F", "+tid"], ["comm", "-F", "time"], ["hw:ip", "-F", "-comm"]):
            self.same(two, "-F", *arguments)

    def test_absent_fields_are_left_out(self):
        self.same(varied(pd.Event(sample_type=pd.IP | pd.TID, period=4000)))

    def test_raw_events_show_memory_accesses(self):
        event = pd.Event("r1cd", RICH & ~pd.CALLCHAIN, RAW_TYPE, 0x1cd)
        self.same(varied(event, data_src_bits=12))
        # perf cuts a description at 99 characters.
        got, wanted = (tool(varied(event), "-F", "data_src").stdout.splitlines() for tool in (script, perf_script))
        self.assertEqual([line[:99] for line in got], wanted)

    def test_a_page_faults_address_is_named(self):
        self.same(varied(pd.Event("page-faults", RICH, SOFTWARE, PAGE_FAULTS)), "-F", "+addr")

    def test_pipes(self):
        data = varied(pd.Event(), pipe=True)
        for arguments in ([], ["-F", "comm"], ["-F", "-ip"], ["-G", "-F", "comm"]):
            self.same(data, *arguments)

    def test_registers_of_other_architectures(self):
        for arch, count in (("ppc64le", 59), ("aarch64", 30), ("armv7l", 16), ("s390x", 34)):
            self.same(varied(pd.Event(sample_type=RICH, sample_regs_user=2**count - 1), arch=arch), "-F", "uregs")

    def test_bpf_output(self):
        made, code = started(pd.Event("bpf-output", pd.USUAL | pd.RAW, SOFTWARE, BPF_OUTPUT))
        for raw in (b"hello, world\0", bytes(range(20)), b"a\0b\0"):
            made.sample(PID, [pd.USER, *code], raw=raw)
        self.same(saved(made))

    def test_real_recordings_with_headers(self):
        for options in (("-e", "cpu-clock:u", "-g"), ("-e", "{cpu-clock,task-clock}:u", "-k", "mono", "-z")):
            self.same(recorded(*options), "--header", "-c", "app", "--dsos", app())

    def test_header_of_a_pipe(self):
        self.same(varied(pd.Event(), pipe=True), "--header")

    def test_unwound_stacks_with_inlined_frames(self):
        need_plugin("unwind")
        data = recorded("-e", "cpu-clock:u", "--call-graph", "dwarf,1024")
        arguments = ("-F", "+srcline", "-S", "hidden")

        def own_frames(tool):
            """Up to main: in the C library perf takes aliases for inlined functions."""
            return {sample.partition("\n")[2].partition(" main+")[0] for sample in tool(data, *arguments).stdout.split("\n\n")}

        self.assertIn("(inlined)", "".join(own_frames(script)))
        self.assertEqual(own_frames(script), own_frames(perf_script))
        self.same(data, "-S", "hidden", "--max-stack", "3")


class Own(unittest.TestCase):
    def test_bad_choices_are_refused_by_name(self):
        for arguments, message in ((["-F", "ip,insn"], "'insn'"), (["-F", "comm,+pid"], "+ or -"), (["-F", "cpu:ip"], "'cpu'"),
                                   (["-F", "hw:trace"], "'trace'"), (["-F", ""], "at least one"), (["-F", "ip,symoff"], "needs sym"),
                                   (["-F", "srcline"], "needs ip"), (["--max-stack", "-1"], "'-1'")):
            with self.subTest(arguments):
                self.assertIn(message, script(rich(), *arguments, status=2).stderr)

    def test_a_field_that_was_not_recorded(self):
        done = script(varied(pd.Event()), "-F", "+cpu", status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("--sample-cpu", done.stderr)

    def test_riscv_registers_have_names_where_perf_has_none(self):
        data = varied(pd.Event(sample_type=RICH, sample_regs_user=2**32 - 1), arch="riscv64")
        self.assertRegex(script(data, "-F", "uregs").stdout, r"ABI:2 +pc:\w+ +ra:\w+ +sp:.* t6:\w+ \n")

    def test_control_characters_are_escaped(self):
        made = pd.Recording(pd.Event("bad\x07event"))
        made.comm(PID, "a\x1b[2J\nb")
        made.mmap(PID, BASE, 0x1000, "/x\ny")
        made.sample(PID, [pd.USER, BASE + 1])
        self.assertEqual(script(saved(made), "-F", "comm,event,ip,dso").stdout,
                         f"a\\x1b[2J\\x0ab bad\\x07event: \n\t{1:16} (/x\\x0ay)\n\n")

    def test_deep_chains_are_cut_as_in_perf_only_without_repair(self):
        made = pd.Recording()
        made.mmap(PID, BASE, 0x1000, "/absent")
        made.sample(PID, [pd.USER] + [BASE + 1] * 300)
        data = saved(made)
        done = script(data)
        self.assertEqual(done.stdout, perf_script(data).stdout)
        self.assertIn("cut at 127 frames", done.stderr)
        self.assertEqual(len(frame_names(script(data, "--max-stack", "200").stdout)), 200)
        self.assertEqual(len(frame_names(perfplug("script", "-i", data).stdout)), 300)

    def test_a_marker_reads_like_a_frame(self):
        made, code = started()
        made.sample(PID, [pd.USER, code[0], 0x1234, 0x5678])
        self.assertIn(f"\t{0:16} [truncated] ([unknown])\n", perfplug("script", "-i", saved(made)).stdout)

    def test_a_full_disk_is_an_error_and_a_closed_pipe_is_not(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", script(rich(), stdout=full, status=1).stderr)
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(script(rich(), "-F", "comm", stdout=writer, status=None).stderr, "")
