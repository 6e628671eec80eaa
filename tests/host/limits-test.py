# SPDX-License-Identifier: MIT
"""Hostile recordings, under a cap on memory and processor time."""
import os
import pathlib
import resource
import shutil
import struct
import sys
import unittest

import perf_data as pd
from code_samples import program, recording_in, saved
from harness import BUILD, SOURCE, build, folded_stacks, need, perfplug, run, scratch

START, MIB = 0x400000, 1 << 20
COMMANDS = "folded", "script", "health", "repair", "flamegraph", "report"
GREEDY_PLUGIN = """
#include "common/plugin/define-plugin.h"
struct Greedy { explicit Greedy(perfplug::Host) { throw std::bad_alloc(); } };
const perfplug_plugin perfplug_entry = perfplug::define_plugin<Greedy>({.name = "greedy"});
"""


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    if not os.environ.get("PERFPLUG_SANITIZED"):  # a sanitizer needs all the address space
        resource.setrlimit(resource.RLIMIT_DATA, (256 * MIB, 256 * MIB))


def capped(command, path, *options, **how):
    return perfplug(command, "-i", path, *options, preexec_fn=cap, **how)


def sample_count(path, *options):
    return sum(folded_stacks(capped("folded", path, "--weight", "samples", *options).stdout).values())


def packed(made):
    """The records so far, through real zstd."""
    need("zstd")
    data = run("zstd", "-1", input=b"".join(made.records), text=False).stdout
    made.records = []
    made.compress()
    for start in range(0, len(data), 60000):
        made.add(pd.COMPRESSED, data[start:start + 60000])
    return made


def forks(maps, children, they_exit):
    made = pd.Recording()
    for number in range(maps):
        made.mmap(1, START + number * 0x1000, 0x1000, "/absent")
    for pid in range(2, 2 + children):
        made.fork(pid, 1)
        if they_exit:
            made.exit(pid)
    return made


class Binaries(unittest.TestCase):
    def test_what_is_no_binary_hangs_nothing(self):
        folder = scratch()
        os.mkfifo(folder / "fifo")
        for name, start in (("huge", b""), ("huge-elf", b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHI", 3, 62, 1))):
            with open(folder / name, "wb") as file:
                file.write(start)
                file.truncate(1 << 36)
        made = pd.Recording()
        for pid, path in enumerate([*folder.iterdir(), folder, "/dev/full", "/dev/stdin"], 1):
            made.mmap(pid, START, 0x1000, str(path))
            made.sample(pid, [pd.USER, START + 0x10, START + 0x20])
        path = saved(made)
        self.assertEqual(sample_count(path), 6)
        self.assertIn("huge-elf: larger than the limit", capped("folded", path).stderr)
        for command in COMMANDS:
            capped(command, path, "-o", os.devnull)

    def test_nor_does_it_as_a_jit_map_or_kallsyms(self):
        (root := scratch()).joinpath("tmp").mkdir()
        os.mkfifo(root / "tmp/perf-1.map")
        with open(root / "tmp/perf-2.map", "wb") as file:
            file.truncate(1 << 36)
        made = pd.Recording()
        made.kernel_mmap(1 << 63, 0x1000)
        for pid in (1, 2):
            made.mmap(pid, START, 0x1000, "//anon")
            made.sample(pid, [pd.KERNEL, 1 << 63, pd.USER, START])
        self.assertEqual(sample_count(saved(made), "--symfs", root), 2)
        self.assertIn("larger than the limit", capped("folded", saved(made), "--kallsyms", root / "tmp/perf-2.map", status=None).stderr)

    def test_none_is_lost_to_a_slip(self):
        program = pathlib.Path(shutil.copy(sys.executable, scratch()))
        path = saved(pd.Recording())
        self.assertIn("is a program", capped("flamegraph", path, "-o", program, status=2).stderr)
        self.assertEqual(program.read_bytes(), pathlib.Path(sys.executable).read_bytes())
        self.assertIn("give -i", perfplug("check", path, status=1).stderr)


class Cfi(unittest.TestCase):
    def library(self, rules, section):
        (source := scratch() / "greedy.s").write_text(
            f".cfi_sections {section}\n.globl f\n.type f,@function\nf: .cfi_startproc\n{rules}\n"
            "blr x1\ninside: ret\n.cfi_endproc\n.size f,.-f\n")
        return build(source.with_suffix(".so"), "-shared", "-nostdlib", source, compiler="aarch64-linux-gnu-gcc")

    def test_rules_that_would_cost_gigabytes(self):
        for section in ".eh_frame", ".debug_frame":
            for rules, cause in ((".cfi_undefined 100000000", "names register 100000000"),
                                 (".cfi_undefined 8000\n.rept 9000\n.cfi_remember_state\n.endr", "more than 64 states")):
                library = self.library(rules, section)
                done = capped("folded", recording_in(library, ["inside"], arch="aarch64"))
                self.assertRegex(done.stderr, f"greedy.so: read without CFI.*{cause}")
                self.assertEqual(len(folded_stacks(done.stdout)), 1)
                self.assertRegex(perfplug("check", library, preexec_fn=cap, status=1).stderr, f"greedy.so.*{cause}")

    def test_one_long_cie_for_many_functions(self):
        count = 200_000
        cie = b"\xff\xff\xff\xff\1z" + b"S" * 16 * count + bytes([0, 1, 0x78, 30, 0, 0])
        (section := scratch() / "section").write_bytes(
            struct.pack("<I", len(cie)) + cie + struct.pack("<IIQQ", 20, 0, 0x1000, 8) * count)
        library = self.library("", ".debug_frame")
        run("aarch64-linux-gnu-objcopy", "--update-section", f".debug_frame={section}", library)
        self.assertEqual(len(folded_stacks(capped("folded", recording_in(library, ["inside"], arch="aarch64")).stdout)), 1)

    def test_many_states_one_after_another_are_fine(self):
        library = self.library(".rept 100\n.cfi_remember_state\n.cfi_restore_state\n.endr", ".eh_frame")
        self.assertNotIn("CFI", capped("folded", recording_in(library, ["inside"], arch="aarch64")).stderr)


class Sizes(unittest.TestCase):
    def test_a_huge_number_in_place_of_any_word(self):
        kind = pd.USUAL | pd.RAW | pd.BRANCH_STACK | pd.STACK_USER
        made = pd.Recording(pd.Event(sample_type=kind, sample_stack_user=8))
        made.sample(1, [pd.USER, START], raw=b"data", branches=[(START, START, {})], stack=bytes(8))
        data = made.as_file()
        for offset in range(8, len(data), 4):
            if any(data[offset:offset + 4]):
                (path := scratch() / "perf.data").write_bytes(data[:offset] + b"\xf0\xff\xff\x7f" + data[offset + 4:])
                done = capped("script", path, "--header", status=None)
                self.assertIn(done.returncode, (0, 1), f"at {offset}: {done.stderr}")
                self.assertNotRegex(done.stderr, "out of memory|bad_alloc", f"at {offset}")

    def test_zstd_expands_past_the_cap(self):
        made = pd.Recording(pd.Event(sample_type=pd.USUAL | pd.RAW))
        made.sample(1, [pd.USER, START], raw=bytes(60000))
        made.records *= 100
        made = packed(made)
        made.records *= 100
        self.assertLess((path := saved(made)).stat().st_size, MIB)
        self.assertEqual(sample_count(path), 10000)

    def test_a_small_file_of_many_deep_stacks(self):
        made = pd.Recording()
        for number in range(1000):
            made.sample(1, [pd.USER, START + number, *[START] * 4000])
        path = saved(packed(made))
        self.assertIn("more than 8 MiB; raise --max-memory", capped("health", path, "--max-memory", "8", status=1).stderr)
        self.assertIn("1000 samples", capped("health", path).stdout)

    def test_a_child_shares_the_maps_that_it_leaves_alone(self):
        made = forks(3000, 3000, they_exit=False)
        for pid in range(2, 3002):
            made.mmap(pid, START + (pid - 2) * 0x1000, 0x1000, "/own")
            made.sample(pid, [pd.USER, START + (pid - 2) * 0x1000, START + (pid - 1) % 3000 * 0x1000])
        lines = capped("script", saved(made), "-F", "ip,dso", "--max-memory", "16").stdout
        self.assertEqual((lines.count("(/own)"), lines.count("(/absent)")), (3000, 3000))

    def test_maps_count_against_the_limit(self):
        path = saved(forks(20000, 0, they_exit=False))
        self.assertIn("more than 1 MiB", capped("folded", path, "--max-memory", "1", status=1).stderr)

    def test_symbols_count_against_the_limit(self):
        source = scratch() / "many.s"
        source.write_text("".join(f".type f{number}, @function; f{number}: .skip 4\n" for number in range(100000)))
        path = recording_in(build(source.with_suffix(".so"), "-shared", "-nostdlib", source), ["f7"])
        self.assertRegex(capped("folded", path, "--max-memory", "2", status=1).stderr, "many.so: .*--max-memory")
        self.assertIn(";f7 ", capped("folded", path, "--max-memory", "16").stdout)

    def test_dwarf_past_the_limit_leaves_the_names(self):
        (filler := scratch() / "filler").write_bytes(bytes(20 * MIB))
        for method in ("zlib", "zstd"):
            binary = scratch() / "app"
            run("objcopy", f"--add-section=.debug_macinfo={filler}", program("app.c"), binary)
            run("objcopy", f"--compress-debug-sections={method}", binary)
            path = recording_in(binary, ["hidden"])
            done = capped("script", path, "-F", "ip,sym,srcline", "--max-memory", "16")
            self.assertRegex(done.stderr, f"{binary}: .*--max-memory")
            self.assertEqual(("hidden" in done.stdout, "app.c" in done.stdout), (True, False))
            self.assertIn("app.c", capped("script", path, "-F", "ip,sym,srcline").stdout)

    def test_a_plugin_that_runs_out_of_memory_says_so(self):
        source = scratch() / "greedy.cpp"
        source.write_text(GREEDY_PLUGIN)
        plugin = build(source.with_suffix(".so"), "-O0", "-std=c++20", "-shared", "-fPIC", "-DFMT_HEADER_ONLY", source,
                       *(f"-I{folder}" for folder in (SOURCE, SOURCE / "include", BUILD)), compiler="g++")
        said = perfplug("folded", "-i", saved(forks(1, 0, they_exit=False)), "--plugin", plugin, status=1).stderr
        self.assertIn("out of memory; ", said)

    def test_dead_processes_are_forgotten_but_not_their_living_threads(self):
        made = forks(20, 0, they_exit=False)
        made.fork(1, 1, tid=99998)
        made.exit(1)
        for pid in range(2, 30000):
            made.fork(pid, 1, parent_tid=99998)
            made.exit(pid)
        made.fork(1, 1, tid=99999, parent_tid=99998)
        for pid, tid in ((29999, 29999), (1, 99999)):
            made.sample(pid, [pd.USER, START], tid=tid)
        self.assertEqual(capped("script", saved(made), "-F", "ip,dso", "--max-memory", "24").stdout.count("/absent"), 2)

    def test_a_bad_limit(self):
        self.assertIn("number of MiB", capped("folded", "perf.data", "--max-memory", "1G", status=2).stderr)
