# SPDX-License-Identifier: MIT
"""What check finds, and what it leaves alone."""
import re
import unittest

from check_cases import CASES, built, check, from_text, functions_in, report, stated_findings, stated_omissions
from harness import need, run, scratch

SHARED = ("-fPIC", "-shared")
ARM64, POWERPC = "aarch64-linux-gnu-gcc", "powerpc64le-linux-gnu-gcc"


def stripped(path, compiler="gcc"):
    run(compiler.replace("gcc", "strip") if compiler in (ARM64, POWERPC) else "strip", "-o", copy := scratch() / path.name, path)
    return copy


def without_cfi(path, compiler):
    run(compiler.replace("gcc", "objcopy"), "-R", ".eh_frame", "-R", ".debug_frame", path, copy := scratch() / path.name)
    return copy


def addresses_in(result):
    return [finding["address"] for finding in result["findings"]]


class Verdicts(unittest.TestCase):
    def assert_as_stated(self, source, *flags, compiler="gcc"):
        path = built(source, *flags, compiler=compiler)
        result = report(path)
        self.assertEqual(len(set(map(str, result["findings"]))), len(result["findings"]))
        self.assertEqual({(finding["line"], finding["kind"]) for finding in result["findings"]
                          if finding["function"] != "__clang_call_terminate"},
                         stated_findings(source, "-DPLANT" in flags))
        self.assertEqual({(omission["symbol"], omission["reason"]) for omission in result["omissions"]
                          if not (omission["exempt"] and "-shared" in flags)}, stated_omissions(source))
        if "-shared" in flags:
            self.assertEqual(addresses_in(report(stripped(path, compiler))), addresses_in(result))

    def assert_followed(self, source, *flags, compiler="gcc"):
        for plant in ((), ("-DPLANT",)):
            with self.subTest(compiler=compiler, flags=flags + plant):
                self.assert_as_stated(source, *flags, *plant, compiler=compiler)


class Assembly(Verdicts):
    def test_each_kind_of_finding(self):
        self.assert_as_stated("x86-faults.S")

    def test_sound_code(self):
        self.assert_followed("x86-sound.S")
        self.assert_followed("x86-sound.S", *SHARED, "-nostartfiles")

    def test_what_cannot_be_analysed_is_no_fault(self):
        self.assert_as_stated("x86-doubts.S")

    def test_cold_code_without_symbols_or_cfi(self):
        for plant in ((), ("-DPLANT",)):
            path = built("x86-bare.S", *SHARED, "-nostdlib", "-s", "-Wl,--no-ld-generated-unwind-info", *plant)
            self.assertEqual([finding["kind"] for finding in report(path)["findings"]], ["no-frame"] * len(plant))

    def test_kernel_tables(self):
        self.assert_followed("x86-kernel.S")
        self.assert_followed("x86-kernel.S", "-DNEWER")

    def test_a_table_between_symbols_as_in_vmlinux(self):
        (script := scratch() / "vmlinux.lds").write_text("""
            SECTIONS { . = 0x10000; .text : { *(.text) }
                       .rodata : { __start___jump_table = .; *(__jump_table) __stop___jump_table = .; } }
            external = 16; panic = 32; __fentry__ = 48; __x86_return_thunk = 64; __x86_indirect_thunk_rax = 80;""")
        run("ld", "-T", script, "-o", kernel := script.with_suffix(""), built("x86-kernel.S", "-DPLANT"))
        self.assertIn("jump_label", functions_in(report(kernel)))


class Compiled(Verdicts):
    def test_c(self):
        hardened = ("-fstack-clash-protection", "-fstack-protector-all", "-fcf-protection")
        for compiler in ("gcc", "clang"):
            for flags in (("-fno-pic",), ("-O0", "-fPIC"), ("-Os", "-fPIC", "-fno-plt"), (*SHARED, *hardened)):
                self.assert_followed("compiled.c", *flags, compiler=compiler)

    def test_without_symbols_or_cfi_no_label_is_taken_for_a_function(self):
        for compiler in ("gcc", "clang"):
            library = built("compiled.c", *SHARED, "-fno-asynchronous-unwind-tables", "-fvisibility=hidden",
                            compiler=compiler)
            result = report(stripped(library))
            self.assertEqual(result["findings"], [])
            self.assertGreaterEqual(result["summary"]["functions_with_frames"], 3)

    def test_retpolines(self):
        self.assert_followed("compiled.c", "-mindirect-branch=thunk-extern", "-mfunction-return=thunk-extern",
                             "-pg", "-mfentry", "-fno-pic")
        self.assert_followed("compiled.c", "-mindirect-branch=thunk", "-mfunction-return=thunk", *SHARED)
        self.assert_followed("compiled.c", "-mretpoline", *SHARED, compiler="clang")

    def test_split_stacks(self):
        self.assert_followed("compiled.c", "-fsplit-stack", "-fPIC")

    def test_a_section_for_each_basic_block(self):
        self.assert_followed("compiled.c", "-fbasic-block-sections=all", "-fPIC", compiler="clang")

    def test_unreachable_code_is_no_fall_through(self):
        text = "int g(void), v;\nvoid f(void) { v = g(); __builtin_unreachable(); }"
        for flags in (("-c",), SHARED):
            result = report(from_text("end.c", text, "-O0", *flags))
            self.assertEqual(result["findings"], [])
            self.assertIn("open-end", [omission["reason"] for omission in result["omissions"]])

    def test_cold_blocks_that_end_in_mid_air(self):
        for flags in ((), ("-fno-asynchronous-unwind-tables",)):
            library = built("cold-blocks.c", *SHARED, *flags)
            for path in (built("cold-blocks.c", *flags), library, stripped(library)):
                with self.subTest(flags=flags, path=path):
                    self.assertEqual(report(path)["findings"], [])
        self.assertIn("pick", " ".join(functions_in(report(built("cold-blocks.c", "-fomit-frame-pointer")))))

    def test_landing_pads(self):
        for compiler in ("g++", "clang++"):
            for flags in (("-fno-pic",), SHARED):
                self.assert_followed("exceptions.cpp", *flags, compiler=compiler)

    def test_without_frame_pointers_only_forced_frames_are_left(self):
        functions = set(re.findall(r"^(?:int|long) (\w+)\(.*{", (CASES / "compiled.c").read_text(), re.M))
        forced = {"variable_array", "alloca_in_a_loop", "realigned", "realigned_dynamically"}
        for compiler in ("gcc", "clang"):
            found = functions_in(report(built("compiled.c", "-fomit-frame-pointer", compiler=compiler)))
            self.assertEqual({name.removesuffix(".cold") for name in found}, functions - forced)

    def test_start_up_code_and_plt_are_exempt(self):
        text = '#include <stdio.h>\nint main(void) { puts("hello"); }\n'
        for flags in (("-pie", "-fPIE"), ("-no-pie", "-fcf-protection"), ("-s",)):
            with self.subTest(flags):
                result = report(from_text("hello.c", text, *flags))
                self.assertEqual(result["findings"], [])
                self.assertEqual({omission["reason"] for omission in result["omissions"]},
                                 {"start-up", "linker-stubs"})


class Go(unittest.TestCase):
    def test_only_the_runtimes_assembly_lacks_frames_with_or_without_symbols(self):
        need("go")
        path = scratch() / "app"
        run("go", "build", "-o", path, CASES / "program.go", env={"GOARCH": "amd64"})
        result = report(path)
        self.assertGreater(result["summary"]["functions_with_frames"], 500)
        self.assertEqual([finding for finding in result["findings"] if finding["source"].endswith(".go")], [])
        self.assertEqual([name for name in functions_in(result) if name.startswith("runtime.mcall")], [])
        self.assertEqual(addresses_in(report(stripped(path))), addresses_in(result))

    def test_its_code_is_not_judged_without_a_table_or_by_its_cfi(self):
        text = """_start: nop; f: .cfi_startproc; bl f; .cfi_endproc
            .section .gopclntab, "a"
            0: .long %#x; .byte 0, 0, 4, 8; .quad 1, 0, f, 1f - 0b, 0, 0, 0, 2f - 0b
            1: .asciz "main.f"
            2: .long 0, 12, 4, 0, 0
            .data; .balign 8; .quad 0b  // as the runtime's moduledata begins\n"""
        known, old = (from_text("go.s", text % magic, "-nostdlib", "-static", "-s", compiler=ARM64)
                      for magic in (0xfffffff1, 0xfffffffb))
        self.assertEqual([(omission["symbol"], omission["reason"]) for omission in report(known)["omissions"]],
                         [("main.f", "no-cfi")])
        self.assertIn("Go runtime's table", check(old, status=1).stderr)


class LinkRegister(Verdicts):
    def test_arm64(self):
        for flags in ((), ("-mbig-endian",), (*SHARED, "-nostdlib")):
            with self.subTest(flags):
                self.assert_as_stated("arm64.S", *flags, compiler=ARM64)

    def test_powerpc(self):
        for flags in ((), ("-mbig-endian",), (*SHARED, "-nostdlib")):
            with self.subTest(flags):
                self.assert_as_stated("powerpc.S", *flags, compiler=POWERPC)

    def test_the_instructions_alone_give_the_verdicts_of_cfi(self):
        for compiler, source, *flags in ((ARM64, "arm64.S"), (ARM64, "compiled.c", "-fomit-frame-pointer"),
                                         (ARM64, "compiled.c", "-Os"), (POWERPC, "powerpc.S"),
                                         (POWERPC, "compiled.c"), (POWERPC, "compiled.c", "-Os")):
            with self.subTest(source=source, compiler=compiler, flags=flags):
                path = built(source, *flags, compiler=compiler)
                wanted, got = report(path), report(without_cfi(path, compiler))
                self.assertEqual(addresses_in(got), addresses_in(wanted))
                self.assertEqual(got["summary"] | {"causes": None}, wanted["summary"] | {"causes": None})

    def test_kernel_tables(self):
        for compiler in (ARM64, POWERPC):
            with self.subTest(compiler):
                self.assert_as_stated("link-register-kernel.S", compiler=compiler)

    def test_x86s_advice_on_inline_assembly_is_not_given(self):
        text = 'void f(void) { __asm__ volatile("bl g"); }'
        for compiler in (ARM64, POWERPC):
            self.assertEqual([finding["hint"] for finding in report(from_text("asm.c", text, "-c", compiler=compiler))["findings"]],
                             [None])

    def test_compiled_code_is_sound(self):
        for compiler, *flags in ((ARM64,), (ARM64, "-mbranch-protection=standard", "-fstack-clash-protection"),
                                 ("clang", "--target=aarch64-linux-gnu"), (POWERPC,), (POWERPC, "-Os", *SHARED),
                                 ("clang", "--target=powerpc64-linux-gnu")):
            with self.subTest(compiler=compiler, flags=flags):
                result = report(built("compiled.c", *flags, compiler=compiler))
                self.assertEqual(result["findings"], [])
                self.assertGreaterEqual(result["summary"]["functions_with_frames"], 12)

    def test_arm64_without_frame_pointers(self):
        result = report(built("compiled.c", "-fomit-frame-pointer", compiler=ARM64))
        self.assertIn("jump_table", functions_in(result))
        self.assertNotIn("variable_array", functions_in(result))
