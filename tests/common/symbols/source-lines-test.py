# SPDX-License-Identifier: MIT
"""Source lines and inlined frames, against llvm-symbolizer and perf."""
import os
import pathlib
import re
import shutil
import unittest

from code_samples import BASE, PID, offsets_of, perf_script, program, recording_in, saved, script, symbols, tree
from harness import DATA, build, need, run, scratch
from perf_data import USER, Recording


def every_address(path, pattern="hidden|exported|main|_ZN(?!.*4sink)"):
    return [address + step for name, (address, size) in symbols(path).items() if re.match(pattern, name)
            for step in range(size)]


def ours(data, *arguments):
    """For each sample, innermost first: (function, file:line)."""
    text = script(data, "-F", "ip,sym,srcline", "--no-demangle", *arguments).stdout
    return [re.findall(r"\t *\w+ (\S+)\n(?:  (\S+))?", sample) for sample in text.split("\n\n") if sample.strip()]


def expected(path, addresses):
    need("llvm-symbolizer")
    text = run("llvm-symbolizer", "--no-demangle", "-e", path, *map(hex, addresses)).stdout
    return [re.findall(r"(\S+)\n(?:.*/)?(\S+:\d+):\d+", place) for place in text.split("\n\n") if place]


def without_outermost_names(samples):
    """Those come from the symbol table, where aliases leave a choice."""
    return [[*frames[:-1], frames[-1][1]] for frames in samples]


def two_units(compiler, *flags):
    """A new program, in a folder of its own with its objects."""
    folder = scratch()
    units = [build(folder / "app.o", "-c", "-xc", "-Dmain=other_main", *flags, DATA / "symbols/app.c", compiler=compiler),
             build(folder / "names.o", "-c", *flags, DATA / "symbols/names.cpp", compiler=compiler)]
    return build(folder / "app", *units, compiler=compiler)


class SourceLines(unittest.TestCase):
    def assert_right(self, path, oracle_path=None, *arguments):
        addresses = every_address(path)
        wanted = expected(oracle_path or path, addresses)
        self.assertGreater(max(map(len, wanted)), 1)
        got = ours(recording_in(path, addresses), *arguments)
        self.assertEqual(without_outermost_names(got), without_outermost_names(wanted))

    def test_each_form_of_dwarf(self):
        for compiler, *flags in (("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("gcc", "-gz"), ("gcc", "-flto"),
                                 ("clang", "-gdwarf-4"), ("clang", "-gdwarf-5")):
            with self.subTest(compiler=compiler, flags=flags):
                self.assert_right(program("app.c", *flags, compiler=compiler))

    def test_cpp(self):
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler):
                self.assert_right(program("names.cpp", compiler=compiler))

    def test_discarded_code_lends_no_frames_or_lines(self):
        path = program("discarded.c", "-ffunction-sections", "-Wl,--gc-sections")
        text = script(recording_in(path, every_address(path, "main")), "-F", "ip,sym,srcline").stdout
        self.assertEqual({line.split()[-1] for line in text.splitlines() if line}, {"main"})

    def test_split_units(self):
        for version in (4, 5):
            with self.subTest(version):
                self.assert_right(program("app.c", "-gsplit-dwarf", f"-gdwarf-{version}"),
                                  program("app.c", f"-gdwarf-{version}"))

    def test_split_units_that_clang_leaves_in_the_object(self):
        unit = build(scratch() / "app.o", "-c", "-gsplit-dwarf=single", DATA / "symbols/app.c", compiler="clang")
        self.assert_right(build(scratch() / "app", unit), program("app.c", "-gdwarf-5", compiler="clang"))

    def test_packages_of_split_units(self):
        for packer, compiler, *flags in (("dwp", "g++", "-gdwarf-4"), ("llvm-dwp", "clang++", "-gdwarf-4"),
                                         ("llvm-dwp", "clang++", "-gdwarf-5"),
                                         ("llvm-dwp", "clang++", "-gdwarf-5", "-fdebug-types-section")):
            with self.subTest(packer=packer, compiler=compiler, flags=flags):
                need(packer)
                path = two_units(compiler, *flags, "-gsplit-dwarf")
                units = list(path.parent.glob("*.dwo"))
                run(packer, "-o", f"{path}.dwp", *units)
                for unit in units:
                    unit.unlink()
                self.assert_right(path, two_units(compiler, *flags))

    def test_split_units_that_were_moved(self):
        whole, built = two_units("g++"), two_units("g++", "-gsplit-dwarf")
        units = {unit.name: unit for unit in built.parent.glob("*.dwo")}
        beside, alone, apart = tree({"app": built, **units}) / "app", tree({"app": built}) / "app", tree(units)
        shutil.rmtree(built.parent)
        self.assert_right(beside, whole)
        self.assert_right(alone, whole, "--search-path", apart)
        said = script(recording_in(alone, every_address(alone))).stderr
        self.assertEqual(said.count(".dwo, which is missing or from another build"), 1)

    def test_a_split_unit_of_another_build_is_refused(self):
        path, other = (two_units("g++", "-gsplit-dwarf", level) for level in ("-O2", "-O1"))
        for unit in other.parent.glob("*.dwo"):
            shutil.copy(unit, path.parent)
        done = script(recording_in(path, every_address(path)))
        self.assertIn("from another build", done.stderr)
        self.assertNotIn("(inlined)", done.stdout)

    def test_sections_compressed_with_zstd(self):
        whole, path = two_units("g++"), two_units("g++", "-gsplit-dwarf")
        for file in (packed := tree({"app": whole}) / "app", path, *path.parent.glob("*.dwo")):
            run("objcopy", "--compress-debug-sections=zstd", file)
            self.assertIn("ZSTD", run("readelf", "-t", file).stdout)
        self.assert_right(packed, whole)
        self.assert_right(path, whole)

    def test_a_fifo_in_place_of_a_split_unit_leaves_the_lines(self):
        path = build(scratch() / "app", DATA / "symbols/app.c", "-gsplit-dwarf")
        unit = next(path.parent.glob("*.dwo"))
        unit.unlink()
        os.mkfifo(unit)
        self.assertRegex(script(recording_in(path, ["main"]), "-F", "ip,srcline", timeout=60).stdout, r"app\.c:\d+")

    def test_dwarf_that_dwz_moved(self):
        need("dwz")
        whole, folder = program("app.c", "-gdwarf-4"), scratch()
        path, twin, shared = (folder / name for name in ("app", "twin", "shared.debug"))
        shutil.copy(whole, path)
        shutil.copy(whole, twin)
        run("dwz", "--multifile", shared, "--relative", path, twin)
        self.assert_right(path, whole)
        shared.unlink()
        os.mkfifo(shared)
        done = script(recording_in(path, ["main"]), timeout=60)
        self.assertIn("shared.debug, which is missing", done.stderr)
        self.assertIn("main+0x0", done.stdout)

    def test_a_return_address_has_the_line_of_its_call(self):
        need("objdump")
        path = program("app.c", "-gdwarf-5")
        after_call = int(re.search(r"<hidden>\n *(\w+):", run("objdump", "-d", "--disassemble=exported", path).stdout)[1], 16)
        made = Recording()
        made.mmap(PID, BASE, path.stat().st_size, str(path))
        made.sample(PID, [USER, *(BASE + offset for offset in offsets_of(path, [symbols(path)["hidden"][0], after_call]))])
        lines = pathlib.Path(DATA / "symbols/app.c").read_text().splitlines()
        call = next(number for number, line in enumerate(lines, 1) if "hidden(strtoul" in line)
        self.assertEqual(ours(saved(made))[0][-1], ("exported", f"app.c:{call}"))

    def test_without_inlined_frames_the_text_is_perfs(self):
        need("addr2line")
        path = program("app.c", "-gdwarf-4")
        data = recording_in(path, every_address(path))
        for arguments in (["--no-inline"], ["-G"]):
            self.assertEqual(script(data, "-F", "+srcline", *arguments).stdout,
                             perf_script(data, "-F", "+srcline", *arguments).stdout)
