# SPDX-License-Identifier: MIT
"""Which name an address gets."""
import re
import unittest

from code_samples import BASE, PID, names, offsets_of, perf_script, program, recording_in, saved, script, symbols
from harness import build, need, run, scratch
from perf_data import ADDR, USER, USUAL, Event, Recording


def middles(path):
    """{name: an address inside it} of the functions in .text."""
    start, size = (int(number, 16) for number in
                   re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", path).stdout).groups())
    return {name: address + length // 2 for name, (address, length) in symbols(path).items()
            if length and 0 <= address - start < size}


def stubs(path):
    """{name@plt: address}, as objdump labels them. mold's own labels are name$plt."""
    need("objdump")
    labels = re.findall(r"^(\w+) <(.*)[@$]plt(?:got)?>:", run("objdump", "-d", path).stdout, re.M)
    return {f"{name}@plt": int(address, 16) for address, name in labels}


def shown(*mangled):
    """The names that functions with these symbols get."""
    source = scratch() / "names.s"
    source.write_text("".join(f".type {name}, @function; {name}: .skip 4; .size {name}, 4\n" for name in mangled))
    return names(recording_in(build(source.with_suffix(".so"), "-shared", "-nostdlib", source), mangled))


class Demangling(unittest.TestCase):
    def assert_as_cxxfilt(self, mangled, *options):
        need("c++filt")
        wanted = run("c++filt", *options, *mangled).stdout.splitlines()
        self.assertFalse(set(wanted) & set(mangled))
        self.assertEqual(shown(*mangled), wanted)

    def test_long_cpp_names(self):
        wide = "_Z4wideI" + "".join(f"Li{number}E" for number in range(900)) + "Evv"
        deep = "_Z4deepI" + "3BoxI" * 300 + "i" + "E" * 301 + "vv"
        self.assert_as_cxxfilt([wide, deep], "--no-recurse-limit", "--no-params")

    def test_a_name_that_is_too_deep_for_any_stack_stays_mangled(self):
        name = "_Z1fI" + "P" * 20000 + "iEvv"
        self.assertEqual(shown(name), [name])

    def test_d(self):
        self.assert_as_cxxfilt(["_D4demo4spinFiZi", "_D4core6thread5Fiber4callMFZv", "_Dmain",
                                "_D3std4conv__T2toTiZQgFAyaZi"], "--format=dlang")

    def test_c_names_that_start_like_ds(self):
        self.assertEqual(shown("_Dispatch", "_D3"), ["_Dispatch", "_D3"])


class Names(unittest.TestCase):
    def assert_as_perf(self, data, *arguments):
        options = ("-F", "ip,sym,symoff,dso", "--no-inline", *arguments)
        self.assertEqual(script(data, *options).stdout, perf_script(data, *options).stdout)

    def test_aliases_sizes_and_mangling_schemes(self):
        path = program("aliases.s", "-nostdlib", "--target=x86_64-linux", "-fuse-ld=lld", compiler="clang")
        known = symbols(path)
        data = recording_in(path, range(known["_start"][0], known["last"][0] + 16, 8))
        self.assertLessEqual({"sized", "strong", "global", "plain", "longer", "first", "sys_read", "a::b", "label",
                              "[unknown]", "core::fmt::write", "mycrate::example", "Stdlib.List.++_271",
                              "java.lang.String.indexOf(byte[], int, java.lang.String)"}, set(names(data)))
        self.assert_as_perf(data)
        self.assert_as_perf(data, "--no-demangle")

    def test_a_symbol_right_after_a_call(self):
        path = program("returns.s", "-nostdlib", "--target=x86_64-linux", "-fuse-ld=lld", compiler="clang")
        made = Recording()
        made.mmap(PID, BASE, path.stat().st_size, str(path))
        places = offsets_of(path, [symbols(path)[name][0] for name in ("neighbour", "neighbour", "resumed")])
        made.sample(PID, [USER, *(BASE + offset for offset in places)])
        self.assertEqual(names(saved(made), "-F", "+symoff"), ["neighbour+0x0", "dies+0x5", "resumed+0x0"])

    def test_a_variable_in_bss(self):
        path = program("app.c")
        known = {name: address for name, (address, _) in symbols(path).items()}
        made = Recording(Event("page-faults", USUAL | ADDR, config=2))
        made.mmap(PID, BASE, path.stat().st_size, str(path))
        data_start = BASE + offsets_of(path, [known["data_start"]])[0]
        made.sample(PID, [USER, BASE], addr=data_start + known["sink"] - known["data_start"])
        for tool in (script, perf_script):
            self.assertEqual(tool(saved(made), "-F", "addr,sym").stdout.split()[1:], ["sink"])

    def test_cpp(self):
        path = program("names.cpp", compiler="g++")
        data = recording_in(path, middles(path).values())
        self.assertIn("shapes::Box<long>::operator()", names(data))
        self.assert_as_perf(data)

    def test_each_linker_with_and_without_pie(self):
        for linker in ("bfd", "lld", "mold"):
            for kind in ("-pie", "-no-pie"):
                with self.subTest(linker=linker, kind=kind):
                    need(f"ld.{linker}")
                    path = program("app.c", f"-fuse-ld={linker}", kind)
                    places = {**middles(path), **stubs(path)}
                    wanted = ["hidden", "exported", "main", "strlen@plt", "strtoul@plt"]
                    self.assertEqual(names(recording_in(path, [places[name] for name in wanted])), wanted)

    def test_stub_of_a_cpp_function(self):
        path = program("names.cpp", compiler="g++")
        address = next(address for name, address in stubs(path).items() if name.startswith("_Znw"))
        self.assertEqual(names(recording_in(path, [address])), ["operator new@plt"])

    def test_stub_of_an_indirect_function_has_that_name(self):
        path = program("indirect.c")
        address = next(address for name, address in stubs(path).items() if name.startswith("*ABS*"))
        self.assertEqual(names(recording_in(path, [address])), ["chosen@plt"])

    def test_other_architectures(self):
        need("ld.lld")
        for target, arch in (("i386", "i686"), ("thumbv7", "armv7l"), ("aarch64", "aarch64"), ("powerpc", "ppc"),
                             ("powerpc64le", "ppc64le")):
            with self.subTest(target):
                path = program("freestanding.c", f"--target={target}-linux-gnu", "-nostdlib", "-shared", "-fPIC",
                               "-fuse-ld=lld", compiler="clang")
                places, wanted = [], []
                for name in ("callee", "caller"):
                    address, size = symbols(path)[name]
                    places += [address & ~1, (address & ~1) + size - 1]  # Thumb code's address is odd
                    wanted += [f"{name}+0x0", f"{name}+{size - 1:#x}"]
                self.assertEqual(names(recording_in(path, places, arch=arch), "-F", "+symoff"), wanted)

    def test_function_descriptors_of_big_endian_ppc64(self):
        path = program("freestanding.c", "-mbig-endian", "-mabi=elfv1", "-nostdlib", "-shared", "-fPIC",
                       compiler="powerpc64le-linux-gnu-gcc")
        code = run("powerpc64le-linux-gnu-nm", "--synthetic", path).stdout
        entries = {name: int(address, 16) for address, name in re.findall(r"(\w+) [tT] \.(\w+)$", code, re.M)}
        data = recording_in(path, [entries["callee"] + 4, entries["caller"] + 4], arch="ppc64")
        self.assertEqual(names(data, "-F", "+symoff"), ["callee+0x4", "caller+0x4"])
