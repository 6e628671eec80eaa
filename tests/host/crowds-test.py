# SPDX-License-Identifier: MIT
"""Repair in a process that keeps mapping more."""
import re
import unittest

from code_samples import BASE, PID, offsets_of, saved, symbols
from harness import build, folded_stacks, need, perfplug, run, scratch
from perf_data import USER, Recording

# Each function is in a library of its own. The last makes no frame, so the walk skips its caller.
SOURCES = {"outer": "void middle(void); void outer(void) { middle(); } void root(void) { outer(); }",
           "middle": "void leaf(void); void middle(void) { leaf(); }",
           "leaf": "void leaf(void) {}"}
SPACING = 0x10000


class Crowds(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        need("llvm-objdump")
        cls.libraries = {}
        for name, text in SOURCES.items():
            (source := scratch() / f"{name}.c").write_text(text)
            cls.libraries[name] = build(source.with_suffix(".so"), "--target=x86_64-linux", "-fuse-ld=lld", "-nostdlib",
                                        "-shared", "-fPIC", "-fno-inline", "-fno-optimize-sibling-calls",
                                        "-momit-leaf-frame-pointer", source, compiler="clang")

    def setUp(self):
        self.made = Recording()
        self.made.comm(PID, "app")
        self.starts = {name: BASE + index * SPACING for index, name in enumerate(SOURCES)}
        for name, start in self.starts.items():
            self.made.mmap(PID, start, SPACING, str(self.libraries[name]))
        outer, leaf = self.libraries["outer"], self.libraries["leaf"]
        returns = [int(found, 16) for found in re.findall(r"call.*\n *(\w+):", run("llvm-objdump", "-d", outer).stdout)]
        self.chain = [USER, self.starts["leaf"] + offsets_of(leaf, [symbols(leaf)["leaf"][0]])[0],
                      *(self.starts["outer"] + offset for offset in offsets_of(outer, returns))]

    def sample_after_each(self, paths):
        for index, path in enumerate(paths):
            self.made.mmap(PID, 2 * BASE + index * SPACING, SPACING, str(path))
            self.made.sample(PID, self.chain)

    def stacks_from_outer(self):
        text = perfplug("folded", "-i", saved(self.made), "--no-inline").stdout
        return {stack.partition(";outer;")[2]: count for stack, count in folded_stacks(text).items()}

    def test_many_mappings_of_jit_code(self):
        self.sample_after_each(["//anon"] * 30000)
        self.assertEqual(self.stacks_from_outer(), {"middle;leaf": 30000})

    def test_a_library_that_moves_is_found_again(self):
        self.sample_after_each(["//anon"])
        self.made.mmap(PID, self.starts["middle"], SPACING, "/absent")
        self.made.mmap(PID, 3 * BASE, SPACING, str(self.libraries["middle"]))
        self.made.sample(PID, self.chain)
        self.assertEqual(self.stacks_from_outer(), {"middle;leaf": 2})

    def test_a_sample_that_waits_for_a_search_keeps_its_thread_and_maps(self):
        self.made.sample(PID, self.chain, ip=self.chain[1])
        self.made.comm(PID, "later")
        self.made.mmap(PID, self.starts["leaf"], SPACING, "/absent")
        self.made.sample(PID, self.chain, ip=self.chain[1])
        for words, names in ([], "app leaf middle outer root"), (["-G"], "app leaf later [unknown]"):
            text = perfplug("script", "-i", saved(self.made), "-j2", "-F", "comm,ip,sym", *words).stdout
            self.assertTrue(" ".join(re.sub(r"\b[0-9a-f]+\b", "", text).split()).startswith(names), text)

    def test_the_number_of_libraries_changes_no_answer(self):
        self.sample_after_each(f"/absent/{number}.so" for number in range(1500))
        self.assertEqual(self.stacks_from_outer(), {"middle;leaf": 1500})

    def test_a_library_is_seen_to_go_however_many_there_are(self):
        self.sample_after_each(f"/absent/{number}.so" for number in range(1500))
        self.made.mmap(PID, self.starts["middle"], SPACING, "/absent")
        self.made.sample(PID, self.chain)
        self.assertEqual(self.stacks_from_outer(), {"middle;leaf": 1500, "[missing];leaf": 1})
        self.assertRegex(perfplug("health", "-v", "-i", saved(self.made)).stderr,
                         r"gave up: absent_binary [1-9]\d*: .* in \S*/outer.so\n")
