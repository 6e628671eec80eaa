# SPDX-License-Identifier: MIT
"""The index, the link map and the workers, as anyone's plugin sees them. binutils says what is right."""
import functools
import os
import re
import unittest

import perf_data as pd
from code_samples import saved
from harness import SOURCE, build, perfplug, run, scratch

STUB, RUNTIME, CFI, SYMBOL, CODE = range(5)
NOT_SAVED = -2**31
COMPILER = "x86_64-linux-gnu-gcc"
PROGRAM = """
    #include <stdio.h>
    __attribute__((noipa)) int leaf(int number) { return number + 1; }
    __attribute__((noipa)) int caller(int (*pointer)(int)) { puts(""); return pointer(leaf(1)) + 1; }
    int main(void) { return caller(leaf) + 1; }"""


@functools.cache
def plugin():
    return build(scratch() / "index.so", "-shared", "-fPIC", f"-I{SOURCE}/include", SOURCE / "tests/abi/index.c")


def compiled(source, *flags):
    (path := scratch() / "program.c").write_text(source)
    return build(path.with_suffix(""), "-O2", "-fno-omit-frame-pointer", path, *flags, compiler=COMPILER)


def extents(path):
    lines = map(str.split, run("x86_64-linux-gnu-nm", "-S", "--defined-only", path).stdout.splitlines())
    return {line[3]: (int(line[0], 16), int(line[0], 16) + int(line[1], 16)) for line in lines if len(line) == 4}


def ask(path, *addresses, options=(), **how):
    return perfplug("index", "--plugin", plugin(), *options, path, *addresses, **how)


def answers(kind, path, *addresses):
    return [[each.split()[1:] for each in line.split(";") if each.startswith(kind)]
            for line in ask(path, *addresses).stdout.splitlines()]


def function_at(path, address):
    return tuple(map(int, answers("function", path, address)[0][0]))


class Index(unittest.TestCase):
    def test_a_function_says_where_it_was_learned(self):
        described, bare = compiled(PROGRAM), compiled(PROGRAM, "-g0", "-fno-asynchronous-unwind-tables")
        start, end = extents(described)["caller"]
        self.assertEqual(function_at(described, start + 1), (start, end, CFI, 0))
        start, end = extents(described)["_start"]
        self.assertEqual(function_at(described, start), (start, end, CFI, 1))
        start, end = extents(bare)["caller"]
        self.assertEqual(function_at(bare, start + 1), (start, end, SYMBOL, 0))
        run("x86_64-linux-gnu-strip", bare)
        self.assertEqual(function_at(bare, start + 1), (start, end, CODE, 0))
        self.assertEqual(answers("function", bare, 1 << 40), [[]])

    def test_rows_are_readelfs(self):
        path = compiled(PROGRAM)
        start, _ = extents(path)["caller"]
        text = run("x86_64-linux-gnu-readelf", "--debug-dump=frames-interp,no-follow-links", path).stdout
        header, *rows = map(str.split, re.search(rf"pc=0*{start:x}\.\..*\n((.+\n)+)", text)[1].splitlines())
        self.assertGreater(len(rows), 2)
        for row in (dict(zip(header, row)) for row in rows):
            register, offset = row["CFA"].split("+")
            slots = [NOT_SAVED if row[name] == "u" else int(row[name][1:]) for name in ("ra", "rbp")]
            self.assertEqual(list(map(int, answers("row", path, "0x" + row["LOC"])[0][0])),
                             [{"rbp": 6, "rsp": 7}[register], int(offset), *slots, register == "rbp"])

    def test_calls_are_objdumps(self):
        path = compiled(PROGRAM, "-fno-plt")
        known = extents(path)
        text = run("x86_64-linux-gnu-objdump", "--disassemble=caller", "--no-show-raw-insn", path).stdout
        after_calls = [str(int(address, 16)) for address in re.findall(r"\tcall .*\n *(\w+):", text)]
        targets = ["0", "puts"], [str(known["leaf"][0]), "-"], ["0", "-"]
        self.assertEqual(answers("exit", path, known["caller"][0])[0],
                         [[address, *target] for address, target in zip(after_calls, targets, strict=True)])

    def test_libdw_gets_only_cfi_that_is_within_the_limits(self):
        self.assertIn("libdw has CFI", ask(compiled(PROGRAM)).stderr)
        greedy = compiled(PROGRAM + 'void greedy(void) { __asm__(".cfi_undefined 100000000"); }')
        self.assertRegex(ask(greedy).stderr, "(?s)names register 100000000.*libdw has none")


class LinkMap(unittest.TestCase):
    def test_it_has_the_exports_of_the_mapped_files_alone(self):
        mapped, other = (compiled(before + "int puts(const char* text) { return *text; }", "-shared", "-fPIC")
                         for before in ("", "void first(void) {}"))
        made = pd.Recording()
        for pid, library in (1, mapped), (2, other):
            made.mmap(pid, 0x400000, 0x1000, str(compiled(PROGRAM)))
            made.mmap(pid, 0x800000, 0x1000, str(library))
            made.sample(pid, [pd.USER, 0x400010])
        found = perfplug("index", "--plugin", plugin(), "-i", saved(made)).stdout.split()
        self.assertEqual(list(map(int, found)), [extents(library)["puts"][0] for library in (mapped, other)])
        self.assertNotEqual(*found)


class Workers(unittest.TestCase):
    def test_answers_are_the_same_on_any_number_of_threads(self):
        path = compiled(PROGRAM)
        alone, together = (ask(path, *range(*extents(path)["caller"]), options=[f"-j{jobs}"]) for jobs in (1, 5))
        self.assertIn("exit", alone.stdout)
        self.assertEqual(alone.stdout, together.stdout)
        self.assertIn("5 threads", together.stderr)

    def test_the_default_is_the_affinity_mask(self):
        cpus = sorted(os.sched_getaffinity(0))
        for allowed in cpus[:1], cpus:
            done = ask(compiled(PROGRAM), preexec_fn=functools.partial(os.sched_setaffinity, 0, allowed))
            self.assertIn(f": {len(allowed)} threads", done.stderr)
