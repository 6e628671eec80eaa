# SPDX-License-Identifier: MIT
import lzma
import re
import unittest

from call_graph import SERVER, program
from check_cases import built, report
from code_samples import symbols
from harness import DATA, build, need, perfplug, run, scratch


def table(*arguments):
    lines = perfplug("explain", *arguments).stdout.splitlines()
    return [re.split(r"  +", line) for line in lines if line.startswith("+")]


class Explain(unittest.TestCase):
    def test_each_row_of_the_powerpc_table(self):
        need("powerpc64le-linux-gnu-as")
        folder = scratch()
        run("powerpc64le-linux-gnu-as", "-o", folder / "a.o", DATA / "callchain/library.s")
        run("powerpc64le-linux-gnu-ld", "-shared", "-o", folder / "a.so", folder / "a.o")
        self.assertEqual([[*row[:3], row[-1]] for row in table(folder / "a.so", "leaf")], [
            ["+0x0..0x4", "r1+0", "in lr", "keep all"],
            ["+0x4..0xc", "r1+0", "in r0", "keep all"],
            ["+0xc..0x18", "r1+32", "at cfa+16", "drop LR"],
            ["+0x18..0x20", "r1+0", "at cfa+16", "keep LR if it verifies, else infer the caller"],
            ["+0x20..0x24", "r1+0", "in lr", "keep all"]])
        self.assertEqual(table(folder / "a.o", "leaf"), table(folder / "a.so", "leaf"))

    def test_leaf_with_a_frame(self):
        self.assertIn("drop the first save slot", [row[-1] for row in table(program("ppc64le"), "hash_header")])

    def test_function_by_address(self):
        address, _ = symbols(program("ppc64le"))["parse_request"]
        self.assertEqual(table(program("ppc64le"), hex(address + 8)), table(program("ppc64le"), "parse_request"))

    def test_function_by_demangled_name(self):
        folder = scratch()
        (folder / "a.cpp").write_text("namespace app { int twice(int x) { return 2 * x; } }")
        library = build(folder / "a.so", "-shared", folder / "a.cpp", compiler="g++")
        self.assertTrue(table(library, "app::twice"))
        self.assertEqual(table(library, "app::twice"), table(library, "_ZN3app5twiceEi"))

    def test_an_object_has_the_rules_of_its_linked_file_however_it_is_packed(self):
        for compiler in ("gcc", "aarch64-linux-gnu-gcc", "powerpc64le-linux-gnu-gcc"):
            flags = ("-fPIC", "-ffunction-sections")
            plain, folder = built("compiled.c", *flags, compiler=compiler), scratch()
            (folder / "m.ko.xz").write_bytes(lzma.compress(plain.read_bytes()))
            run("ar", "rc", folder / "lib.a", plain)
            wanted = table(built("compiled.c", *flags, "-shared", compiler=compiler), "variable_array")
            self.assertIn("yes", [row[4] for row in wanted])
            for path in (plain, folder / "m.ko.xz", f"{folder}/lib.a({plain.name})"):
                with self.subTest(compiler=compiler, path=path):
                    self.assertEqual(table(path, "variable_array"), wanted)

    def test_each_place_that_check_prints(self):
        for flags in ((), ("-shared", "-fPIC", "-s", "-fvisibility=hidden")):
            path = built("compiled.c", "-fomit-frame-pointer", *flags)
            for finding in report(path)["findings"]:
                with self.subTest(flags=flags, function=finding["function"]):
                    row, = [row for row in table(path, f"{finding['symbol']}+{finding['offset']:#x}") if "<-" in row[-1]]
                    start, end = (int(number, 16) for number in row[0].split(".."))
                    self.assertIn(finding["offset"], range(start, end))
                    self.assertNotEqual(row[4], "yes")

    def test_offsets_as_objtool_and_the_kernel_write_them(self):
        for words in ("parse_request()+0x8:", "parse_request+0x8/0x40", " parse_request + 8 "):
            self.assertEqual(table(program("ppc64le"), words), table(program("ppc64le"), "parse_request+0x8"))
        self.assertIn("has only 0x", perfplug("explain", program("ppc64le"), "parse_request+0x9000", status=1).stderr)

    def test_mistakes(self):
        self.assertIn("it has parse_request", perfplug("explain", program("ppc64le"), "Parse", status=1).stderr)
        self.assertIn("no function at 0x1", perfplug("explain", program("ppc64le"), "0x1", status=1).stderr)
        self.assertIn("edges.txt", perfplug("explain", SERVER / "edges.txt", "main", status=1).stderr)
        self.assertIn("a file and a function", perfplug("explain", program("ppc64le"), status=2).stderr)
