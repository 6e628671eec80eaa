# SPDX-License-Identifier: MIT
"""The instructions that `annotate` and `explain` show, against each architecture's objdump."""
import functools
import json
import os
import re
import unittest

from code_samples import recording_in, symbols
from harness import DATA, need, perfplug, run, scratch

# clang's target: binutils' name for it, the kernel's, and more flags.
TARGETS = {
    "x86_64": ("x86_64-linux-gnu", "x86_64"),
    "i386": ("i686-linux-gnu", "i686"),
    "aarch64": ("aarch64-linux-gnu", "aarch64"),
    "powerpc64le": ("powerpc64le-linux-gnu", "ppc64le"),
    "powerpc64": ("powerpc64le-linux-gnu", "ppc64", "-mabi=elfv2"),
    "powerpc": ("powerpc64le-linux-gnu", "ppc"),
    "s390x": ("s390x-linux-gnu", "s390x"),
    "riscv64": ("riscv64-linux-gnu", "riscv64", "-mno-relax"),
    "armv6": ("arm-linux-gnueabihf", "armv6l"),
    "thumbv7": ("arm-linux-gnueabihf", "armv7l"),
}
EMULATIONS = {"powerpc64": ("-m", "elf64ppc"), "powerpc": ("-m", "elf32ppclinux")}
# Names of one instruction, which are given the first.
ALIASES = [("mov", "movz", "movn"), ("b.cs", "b.hs"), ("b.cc", "b.lo"), ("bcs", "bhs"), ("bcc", "blo"),
           ("je", "jz"), ("jne", "jnz"), ("jge", "jnl"), ("jg", "jnle"), ("jae", "jnb"), ("cmovns", "cmovnl"),
           ("movsx", "movsb"), ("push", "stmdb"), ("pop", "ldmia"), ("isel", "isellt", "iselgt", "iseleq"),
           ("rldicl", "srdi", "clrldi"), ("rldicr", "sldi"), ("risbg", "risbgz"), ("crjle", "crjnh"),
           ("ld", "ldsp"), ("sd", "sdsp"), ("add", "addi", "addi16sp", "li"), ("addw", "addiw"), ("sll", "slli"),
           ("sllw", "slliw"), ("srl", "srli"), ("ret", "jr")]


@functools.cache
def linked(target, source=DATA / "annotate/mixed.c"):
    tools, _, *flags = TARGETS[target]
    need("clang", f"{tools}-ld", f"{tools}-objdump")
    folder = scratch()
    run("clang", f"--target={target}-linux-gnu", *flags, "-O2", "-g", "-fno-pic", "-c", source, "-o", folder / "a.o")
    run(f"{tools}-ld", *EMULATIONS.get(target, ()), "-e", "mixed", "-o", folder / "a", folder / "a.o")
    return folder / "a"


def assembled(target, *lines):
    source = scratch() / "a.s"
    mode = [".thumb"] if target.startswith("thumb") else []
    source.write_text("\n".join([*mode, ".globl mixed", ".type mixed, %function", "mixed:", *lines, ".size mixed, .-mixed\n"]))
    return linked(target, source)


def extent(path):
    address, size = symbols(path)["mixed"]
    return range(address & ~1, (address & ~1) + size)


def by_objdump(target, path):
    """{address: (encoding, text)}"""
    text = run(f"{TARGETS[target][0]}-objdump", "-dz", "--insn-width=16", path).stdout
    rows = re.findall(r"(?m)^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)", text)
    return {int(at, 16): (code.replace(" ", ""), text) for at, code, text in rows if int(at, 16) in extent(path)}


def annotated(target, path, **options):
    data = recording_in(path, [extent(path).start], arch=TARGETS[target][1])
    done = perfplug("annotate", "mixed", "--disassemble", "--json", "-i", data, **options)
    [code] = json.loads(done.stdout)["code"]
    return {int(row["address"], 16): row["text"] for row in code["instructions"]}, done.stderr


def mnemonic(target, text):
    name = re.sub(r"^c\.|\.[nw]$", "", text.split()[0])
    if "86" in target:
        name = re.sub(r"^(nop|mov|movs[bx]|cmp|add|test)[bwlq]$", r"\1", name)  # the operands' size
        name = "nop" if re.match(r"(data16|cs|xchg +%ax,)", text) else name
    return next((names[0] for names in ALIASES if name in names), name)


@functools.cache
def capstone_reads_riscv():
    return ".inst" not in annotated("riscv64", assembled("riscv64", "nop"))[0].popitem()[1]


class Annotate(unittest.TestCase):
    def test_instructions_and_their_targets_are_objdumps(self):
        for target in TARGETS:
            with self.subTest(target):
                theirs, (ours, _) = by_objdump(target, linked(target)), annotated(target, linked(target))
                self.assertGreater(len(theirs), 20)
                self.assertEqual(list(ours), list(theirs))
                for address, (encoding, text) in theirs.items():
                    if target == "riscv64" and not capstone_reads_riscv():
                        self.assertEqual(ours[address].split()[:2], [".inst", f"0x{encoding}"])
                    elif not text.startswith((".long", "...")):
                        self.assertEqual(mnemonic(target, ours[address]), mnemonic(target, text), hex(address))
                    if goes_to := re.search(r"^[^@]*\b([0-9a-f]+) <(helper|mixed)[^>]*>$", text):
                        name = " <helper>" if goes_to[2] == "helper" else ""
                        self.assertTrue(ours[address].endswith(f"0x{goes_to[1]}{name}"), (ours[address], text))
                self.assertEqual(sum(text.endswith(" <helper>") for text in ours.values()), 1)

    def test_what_capstone_cannot_read_is_shown_as_its_encoding_and_counted(self):
        for target, directive, digits, after in (("aarch64", ".inst 0x00010000", "00010000", "ret"),
                                                 ("powerpc64le", ".long 0x06000000, 0x38600001", "0600000038600001", "blr"),
                                                 ("powerpc64le", "bcl 20, 31, .+4", "429f0005", "blr"),
                                                 ("s390x", ".short 0xe300, 0, 0xff", "e300000000ff", "br %r14")):
            with self.subTest(directive):
                ours, said = annotated(target, assembled(target, directive, after))
                self.assertEqual(list(ours.values()), [f".inst 0x{digits}", after])
                self.assertIn("shown of 1 instruction that Capstone", said)

    def test_thumb_is_known_by_its_exported_symbol_and_it_changes_what_follows(self):
        path = assembled("thumbv7", "cmp r0, #1", "it eq", "addeq r0, r0, #2", "bx lr")
        run("arm-linux-gnueabihf-objcopy", "--wildcard", "--strip-symbol=$*", path)
        self.assertEqual([text.split()[0] for text in annotated("thumbv7", path)[0].values()], ["cmp", "it", "addeq", "bx"])

    def test_without_capstone_there_are_encodings_and_a_remedy(self):
        folder = scratch()
        for version in range(4, 10):
            (folder / f"libcapstone.so.{version}").write_text("not a library")
        ours, said = annotated("aarch64", assembled("aarch64", "ret"), env={"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"})
        self.assertEqual(list(ours.values()), [".inst 0xd65f03c0 # return"])
        self.assertRegex(said, r"libcapstone.so.\d can't be loaded; install it")


class Explain(unittest.TestCase):
    def test_each_instruction_is_under_the_rule_for_its_range(self):
        for target in (name for name in TARGETS if not TARGETS[name][0].startswith("arm")):
            with self.subTest(target):
                path, offsets, rule = linked(target), [], None
                text = perfplug("explain", path, "mixed").stdout
                for line in text.splitlines():
                    if found := re.match(r"\+(\w+)\.\.(\w+) ", line):
                        rule = range(int(found[1], 16), int(found[2], 16))
                    elif found := re.match(r"  \+(\w+) +(.*)", line):
                        offsets.append(int(found[1], 16))
                        if "nop" not in found[2]:  # padding has no rule
                            self.assertIn(offsets[-1], rule)
                self.assertEqual(offsets, [address - extent(path).start for address in by_objdump(target, path)])
                self.assertRegex(text, r" <helper>\n")
                self.assertEqual(perfplug("explain", path, "mixed", "--no-disassemble").stdout, re.sub(r"(?m)^  \+.*\n", "", text))

    def test_calls_in_an_object_have_names_and_no_addresses(self):
        for target, call in ("x86_64", "call"), ("aarch64", "bl"), ("powerpc64le", "bl"):
            with self.subTest(target):
                source = scratch() / "a.c"
                source.write_text("int imported(void); int mixed(void) { return imported() + 1; }")
                need("clang")
                run("clang", f"--target={target}-linux-gnu", "-O2", "-c", source, "-o", source.with_suffix(".o"))
                self.assertIn(f"  {call} <imported>\n", perfplug("explain", source.with_suffix(".o"), "mixed").stdout)
