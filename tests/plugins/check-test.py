# SPDX-License-Identifier: MIT
"""The check command: its inputs, outputs, hints, suppressions and exit status."""
import gzip
import lzma
import os
import random
import shutil
import unittest

from check_cases import built, check, from_text, functions_in, report
from code_samples import BASE, PID, offsets_of, saved, symbols
from harness import in_perf, need, run, scratch
from perf_data import KERNEL, USER, Recording

NO_FRAME = "call without frame pointer save/setup"
FRAMELESS = """\
int external(int);
int once(int x) { return external(x) + 1; }
int twice(int x, int y) { return external(x) * external(y); }
int leaf(int x) { return x * 5; }
"""


def assembled(*functions):
    """From (name, instructions) pairs, without debug information."""
    text = "".join(f'.type "{name}", @function\n"{name}": {body}\n.size "{name}", . - "{name}"\n'
                   for name, body in functions)
    return from_text("bad.s", text, "-c", "-g0")


def bad(*names):
    return assembled(*((name, "push %rax; call external; pop %rcx; ret") for name in names or ["f"]))


def module(*functions, has_orc=False):
    sections = '.section .modinfo, "a"\n.byte 0\n' + '.section .orc_unwind, "a"\n.long 0\n' * has_orc
    run("ld", "-r", "-o", path := scratch() / "m.ko", bad(*functions), from_text("m.s", sections, "-c"))
    return path


def frameless(*flags):
    return from_text("omit.c", FRAMELESS, "-fomit-frame-pointer", *flags)


def written(name, content):
    path = scratch() / name
    path.write_bytes(content)
    return path


def lines(path, *arguments, status=1):
    return check(*arguments, path.name, cwd=path.parent, status=status).stdout.splitlines()


class Output(unittest.TestCase):
    def test_text(self):
        self.assertEqual(lines(bad()), [
            f"bad.o: warning: f+0x1: {NO_FRAME}",
            "1 function checked in 1 file; 0 of the 1 that call have frames (0.0%); 1 finding"])

    def test_a_clean_file(self):
        self.assertEqual(lines(from_text("kept.c", FRAMELESS, "-c"), status=0), [
            "3 functions checked in 1 file; 2 of the 2 that call have frames (100.0%); 0 findings"])

    def test_source_lines(self):
        for flags in (("-c",), ("-c", "-gz"), ("-c", "-gdwarf-4", "-ffunction-sections"), ("-shared", "-fPIC")):
            with self.subTest(flags):
                first, second = lines(frameless(*flags))[:2]
                self.assertRegex(first, rf"/omit\.c:2: warning: once\+0x4: {NO_FRAME} \(in omit(\.o)?\)$")
                self.assertRegex(second, r"/omit\.c:3: warning: twice\+")

    def test_a_separate_debug_file_gives_names_and_lines(self):
        library = frameless("-shared", "-fPIC", "-fvisibility=hidden")
        run("objcopy", "--only-keep-debug", library, debug := library.with_suffix(".debug"))
        run("objcopy", "--strip-all", "--add-gnu-debuglink", debug, library)
        self.assertIn("omit.c:2: warning: once+0x4", lines(library)[0])
        debug.unlink()
        self.assertRegex(lines(library)[0], r"^omit: warning: 0x[0-9a-f]+\+0x4: ")

    def test_objtool_format_has_only_findings_on_stdout(self):
        path = assembled(("__llvm_gcov_writeout", "push %rbp; push %r15; push %r14; push %rbx; push %rax; call f; ud2"),
                         ("join", "push %rbx; test %edi, %edi; je 1f; push %rdi; 1: pop %rbx; ret"),
                         ("first", "nop"), ("second", "push %rbx; jmp f"))
        self.assertEqual(lines(path, "--format", "objtool"), ["bad.o: warning: objtool: " + text for text in (
            f"__llvm_gcov_writeout()+0x7: {NO_FRAME}",
            "join()+0x6: stack state mismatch: cfa1=4+16 cfa2=4+24",
            "first() falls through to next function second()",
            "second()+0x1: sibling call from callable instruction with modified stack frame")])

    def test_json(self):
        path = bad("g", "_Z1fi")
        result = report(path)
        self.assertEqual(result["findings"][1], {
            "file": str(path), "kind": "no-frame", "message": NO_FRAME, "detail": None, "function": "_Z1fi",
            "demangled": "f", "function_address": "0x8", "section": ".text", "symbol": "_Z1fi", "offset": 1,
            "address": "0x9", "source": None, "line": None, "hint": None})
        counts = {"functions_checked": 2, "functions_that_call": 2, "functions_with_frames": 0,
                  "not_analysed": 0, "exempt": 0}
        self.assertEqual(result["files"], [{"file": str(path), "error": None, "skipped": None,
                                            "missing_flag": None, "orc": False, "findings": 2, **counts}])
        self.assertEqual(result["summary"], {"findings": 2, "suppressed": 0, "in_baseline": 0,
                                             "causes": {"no-frame": 2}, **counts, "files_checked": 1,
                                             "files_skipped": 0, "files_unreadable": 0, "other_files": 0})

    def test_names_are_demangled_and_stay_text(self):
        path = bad("_ZN2ns1fEi", "a\x1b[2Jb")
        text = "\n".join(lines(path))
        self.assertIn(" ns::f+0x1", text)
        self.assertNotIn("\x1b", text)
        self.assertIn(" _ZN2ns1fEi+0x1", lines(path, "--no-demangle")[0])
        self.assertEqual(functions_in(report(path))[1], "a\x1b[2Jb")

    def test_disassemble_shows_only_the_path_taken(self):
        path = assembled(("f", "test %edi, %edi; jne 1f; ret; 1: push %rbx; call external; pop %rbx; ret"))
        self.assertEqual([" ".join(line.split()) for line in lines(path, "--disassemble")[1:-1]],
                         ["f+0x0 test %edi, %edi", "f+0x2 jnz f+0x5", "f+0x5 push %rbx", "> f+0x6 call external"])
        steps = report(path, "--disassemble")["findings"][0]["path"]
        self.assertEqual([step["offset"] for step in steps], [0, 2, 5, 6])

    def test_what_was_not_analysed_is_counted_and_listed(self):
        path = assembled(("f", ".byte 6"), ("g", "push %rbp; mov %rsp, %rbp; call f; pop %rbp; ret"))
        self.assertIn("1 function not analysed (-v lists them)", lines(path, status=0)[0])
        self.assertEqual(lines(path, "-v", status=0)[0],
                         "bad.o: note: f+0x0: not analysed: an instruction can't be decoded")

    def test_it_fails_if_no_call_could_be_judged(self):
        self.assertRegex(check(assembled(("f", ".byte 6")), status=1).stderr, r"nothing was checked; .*f\+0x0: an instr")
        self.assertIn("nothing was checked", check(from_text("data.c", "int x = 1;", "-c"), status=1).stderr)
        check(assembled(("leaf", "ret")), status=0)

    def test_summary_by_file_and_by_cause(self):
        folder = scratch()
        shutil.copy(bad("f"), folder / "a.o")
        shutil.copy(bad("g", "h", "__llvm_gcov_flush"), folder / "b.o")
        shutil.copy(frameless("-c"), folder / "c.o")
        self.assertEqual([" ".join(line.split()) for line in check("--summary", ".", cwd=folder).stdout.splitlines()[:-1]],
                         ["findings by file:", "3 ./b.o", "2 ./c.o", "1 ./a.o", "findings by cause:", f"3 {NO_FRAME}",
                          "2 built without frame pointers", "1 a gcov helper"])
        self.assertNotIn("findings by file:", check(folder).stdout)
        self.assertIn("findings by file:", lines(bad(*(f"f{number}" for number in range(21)))))

    def test_orc_is_named_first_and_its_findings_are_only_counted(self):
        path = module("f", "g", has_orc=True)
        note, summary = lines(path)
        self.assertRegex(note, r"^m\.ko: note: this kernel unwinds by ORC")
        self.assertIn("2 findings", summary)
        self.assertEqual(sum(NO_FRAME in line for line in lines(path, "-v")), 2)
        self.assertEqual(len(lines(path, "--format", "objtool")), 2)
        self.assertEqual(report(path)["summary"]["causes"], {"orc": 2})

    def test_threads_change_nothing(self):
        path = bad(*(f"f{number}" for number in range(2000)))
        self.assertEqual(lines(path, "--jobs", "1"), lines(path, "--jobs", "4"))

    def test_usage_errors(self):
        self.assertIn("files and folders", check(status=2).stderr)
        self.assertIn("text, objtool, json or baseline", check("--format", "xml", bad(), status=2).stderr)
        check("-i", "perf.data", bad(), status=2)


class Hints(unittest.TestCase):
    def test_helpers_made_by_compilers(self):
        path = bad("__llvm_gcov_writeout", "__llvm_gcov_flush", "asan.module_ctor", "__clang_call_terminate", "f")
        self.assertEqual([finding["hint"] for finding in report(path)["findings"]],
                         ["gcov", "gcov", "sanitizer", "clang-terminate", None])
        self.assertEqual(sum("gcov helper" in line for line in lines(path)), 1)

    def test_inline_assembly_and_its_remedy(self):
        text = 'register long sp __asm__("rsp");\nvoid f(long x) { __asm__ volatile("call g" : "+a"(x)%s); }\n'
        self.assertIn("inline assembly", lines(from_text("asm.c", text % "", "-c"))[1])
        lines(from_text("asm.c", text % ', "+r"(sp)', "-c"), status=0)

    def test_in_a_module_only_c_is_said_to_have_inline_assembly(self):
        text = "".join(f".type {name}, @function\n{name}: {body}; ret\n.size {name}, . - {name}\n" for name, body in (
            ("in_assembly", "call g"), ("in_c", "call __fentry__; call g"),
            *((f"sound{number}", "push %rbp; mov %rsp, %rbp; call g; pop %rbp") for number in range(4))))
        result = report(from_text("m.s", text + '.section .modinfo, "a"\n', "-c", "-g0"))
        self.assertEqual([finding["hint"] for finding in result["findings"]], [None, "inline-assembly"])

    def test_a_missing_flag_is_named_once(self):
        notes = [line for line in lines(frameless("-c")) if ": note: " in line]
        self.assertEqual(len(notes), 1)
        self.assertIn("omit.o: note: built without frame pointers; rebuild it with -fno-omit-frame-pointer", notes[0])

    def test_no_flag_is_named_if_most_of_a_stripped_file_has_frames(self):
        text = "int g(void);\n" + "".join(f"int f{number}(void) {{ return g() + {number}; }}\n" for number in range(1, 9))
        framed = from_text("framed.c", text, "-c", "-fPIC", "-fvisibility=hidden", "-fno-asynchronous-unwind-tables")
        self.assertTrue(report(frameless("-shared", "-fPIC", "-s"))["files"][0]["missing_flag"])
        self.assertIsNone(report(frameless("-shared", "-fPIC", "-s", framed))["files"][0]["missing_flag"])


class Inputs(unittest.TestCase):
    def test_archives(self):
        folder = scratch()
        shutil.copy(bad("f"), folder / "a-name-that-is-too-long-for-the-header.o")
        shutil.copy(bad("g"), folder / "b.o")
        members = sorted(os.listdir(folder))
        for index, command in enumerate((("ar", "rc"), ("ar", "rcT"), ("llvm-ar", "--format=bsd", "rc"))):
            with self.subTest(command):
                need(command[0])
                run(*command, f"lib{index}.a", *members, cwd=folder)
                self.assertEqual([finding["file"] for finding in report(folder / f"lib{index}.a")["findings"]],
                                 [f"{folder}/lib{index}.a({member})" for member in members])

    def test_compressed_modules(self):
        need("zstd")
        module = bad().read_bytes()
        packed = {"xz": lzma.compress(module), "gz": gzip.compress(module),
                  "zst": run("zstd", input=module, text=False).stdout}
        for suffix, content in packed.items():
            with self.subTest(suffix):
                self.assertEqual(functions_in(report(written(f"m.ko.{suffix}", content).parent)), ["f"])

    def test_folders_are_walked_in_order_without_links(self):
        folder = written("notes.txt", b"not code").parent
        (folder / "a").mkdir()
        shutil.copy(bad("second"), folder / "b.o")
        shutil.copy(bad("first"), folder / "a/z.ko")
        (folder / "loop").symlink_to(folder)
        os.mkfifo(folder / "pipe")
        result = report(folder)
        self.assertEqual(functions_in(result), ["first", "second"])
        self.assertEqual(result["summary"]["other_files"], 1)

    def test_a_stripped_program_without_cfi(self):
        text = FRAMELESS + "int main(int count) { return once(count) + 1; }\nint external(int x) { return x; }\n"
        flags = ("-fomit-frame-pointer", "-fno-asynchronous-unwind-tables", "-O0", "-g0", "-no-pie")
        known = symbols(from_text("bare.c", text, *flags))
        found = {int(name, 16) for name in functions_in(report(from_text("bare.c", text, *flags, "-s")))}
        self.assertLessEqual({known["main"][0], known["once"][0]}, found)

    def test_files_that_cannot_be_checked_do_not_pass_in_silence(self):
        for flags, reason in ((("-m32",), "32-bit"), (("-flto",), "LTO")):
            with self.subTest(reason):
                done = check(frameless("-c", *flags), status=1)
                self.assertIn(reason, done.stderr)
                self.assertIn("1 file not analysed", done.stdout)

    def test_a_bad_input_is_named_and_the_rest_is_checked(self):
        whole = bad().read_bytes()
        for path, cause in ((scratch() / "absent", "No such file"), (written("empty", b""), "not an ELF file"),
                            (written("cut.o", whole[:-100]), "cut off"),
                            (written("cut.a", b"!<arch>\nshort"), "a damaged archive"),
                            (written("m.ko.xz", lzma.compress(whole)[:-20]), "damaged compressed data")):
            with self.subTest(path.name):
                done = check(path, built("compiled.c"), status=1)
                self.assertRegex(done.stderr, f"{path}: .*{cause}")
                self.assertIn("checked in 1 file", done.stdout)

    def test_a_boot_image_leads_to_its_vmlinux(self):
        for path in (written("bzImage", bytes(0x202) + b"HdrS"), written("Image", bytes(0x38) + b"ARM\x64"),
                     written("vmlinuz-6.1", gzip.compress(b"code"))):
            with self.subTest(path.name):
                self.assertIn("check its vmlinux", check(path, status=1).stderr)
                self.assertIn("check its vmlinux", check(path.parent, status=1).stderr)

    def test_a_folder_without_binaries_is_an_error(self):
        self.assertIn("found no binaries", check(written("a.txt", b"text").parent, status=1).stderr)

    def test_damage_never_crashes_it(self):
        folder, chance = scratch(), random.Random(1)
        originals = [built("x86-kernel.S").read_bytes(), built("exceptions.cpp", "-g0").read_bytes()]
        for number in range(400):
            content = bytearray(originals[number % 2])
            for _ in range(8):
                content[chance.randrange(4, len(content))] = chance.choice((0, 0xff, chance.randrange(256)))
            (folder / f"{number}.o").write_bytes(content)
        self.assertEqual(len(report(folder, "--disassemble")["files"]), 400)


class Suppressions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.path = bad("alpha", "beta", "_ZN2ns5gammaEi")

    def left_by(self, content):
        return functions_in(report(self.path, "--suppress", written("accepted", content)))

    def test_patterns(self):
        gamma = "_ZN2ns5gammaEi"
        for pattern, left in ((b"al*", ["beta", gamma]), (b"ns::*", ["alpha", "beta"]), (b"_ZN2ns*", ["alpha", "beta"]),
                              (b"bad.o:*a", []), (b"*/bad.?:ns::gamma", ["alpha", "beta"]),
                              (b"other.o:*", ["alpha", "beta", gamma])):
            with self.subTest(pattern):
                self.assertEqual(self.left_by(pattern), left)

    def test_files_as_people_save_them(self):
        for content in (b"alpha\r\nbeta\r\n", b"\xef\xbb\xbfalpha\nbeta", b"\n\n  alpha \t\n\n\tbad.o : beta \n",
                        b"# why\nalpha # because\nbeta\t# too\n", b"alpha\rbeta\r", b"alpha()\nbeta()+0x1\n"):
            with self.subTest(content):
                self.assertEqual(self.left_by(content), ["_ZN2ns5gammaEi"])

    def test_accepted_findings_pass_the_gate_and_stale_patterns_are_named(self):
        done = check(self.path, "--suppress", written("one", b"alpha\n"),
                     "--suppress", written("two", b"*[ai]\ngone\n"), status=0)
        self.assertIn("0 findings, 3 suppressed", done.stdout)
        self.assertRegex(done.stderr, r"^[^\n]*two:2: gone: matches no finding\n$")

    def test_bad_files(self):
        for path, cause in ((scratch() / "absent", "No such file"), (written("wide", "alpha".encode("utf-16")), "UTF-8"),
                            (written("half", b"\nbad.o:\n"), ":2: bad.o:: no function")):
            self.assertRegex(check(self.path, "--suppress", path, status=1).stderr, f"{path}.*{cause}")


class Baselines(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.content = check("--format", "baseline", module("alpha", "beta.isra.0"), status=0).stdout.encode()

    def new_in(self, path, content=None):
        return functions_in(report(path, "--baseline", written("baseline", content or self.content)))

    def test_only_new_findings_fail(self):
        self.assertEqual(self.new_in(module("alpha", "beta.isra.0")), [])
        self.assertEqual(self.new_in(module("gamma", "alpha")), ["gamma"])
        self.assertEqual(self.new_in(bad("alpha")), ["alpha"])

    def test_it_outlasts_a_rebuild_and_packing(self):
        self.assertEqual(self.new_in(written("m.ko.xz", lzma.compress(module("beta", "alpha").read_bytes()))), [])

    def test_a_line_accepts_one_finding(self):
        self.assertEqual(self.new_in(module("beta", "beta.part.1")), ["beta.part.1"])

    def test_mended_findings_are_counted(self):
        done = check(module("alpha"), "--baseline", written("baseline", self.content), status=0)
        self.assertIn("0 findings, 1 in the baseline", done.stdout)
        self.assertIn("1 finding of the baseline not found again", done.stderr)

    def test_files_as_people_save_them(self):
        for old, new in ((b"\n", b" \r\n\r\n"), (b"\t", b" \t "), (b"\t", b"    "), (b"# ", b"\xef\xbb\xbf# ")):
            with self.subTest(new):
                self.assertEqual(self.new_in(module("alpha", "beta"), self.content.replace(old, new)), [])

    def test_another_file_is_refused(self):
        for content in (b"\nalpha\n", b"\nm.ko: warning: alpha+0x1: call without frame pointer save/setup\n"):
            self.assertRegex(check(bad(), "--baseline", written("log", content), status=1).stderr,
                             "log:2: .*--format baseline")


class Modules(unittest.TestCase):
    def recording_in(self, path):
        """With 1 sample in `once`, and 3 in a function that `twice` called."""
        text, start = 0xffffffff81000000, 0xffffffffc0000000
        recording = Recording()
        recording.kernel_mmap(text, 0x1000)
        recording.kernel_mmap(start, 0x1000, str(path), 0)
        for chain in ([start + 1], *3 * [[text, start + 8 + 6]]):
            recording.sample(PID, [KERNEL, *chain])
        return saved(recording)

    def test_their_findings_are_ranked_by_samples(self):
        plain = module("once", "twice", "idle")
        for path in (plain, written("m.ko.xz", lzma.compress(plain.read_bytes()))):
            with self.subTest(path.name):
                result = report("-i", self.recording_in(path))
                self.assertEqual([(finding["function"], finding["samples"]) for finding in result["findings"]],
                                 [("twice", 3), ("once", 1), ("idle", 0)])

    def test_one_with_orc_is_left_out(self):
        done = check("-i", self.recording_in(module("once", "twice", has_orc=True)))
        self.assertIn("unwinds by ORC", done.stdout.splitlines()[0])
        self.assertNotIn("twice", done.stdout)


class Recordings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        library = from_text("omit.c", FRAMELESS + "int idle(int x) { return external(x) - 1; }\n",
                            "-fomit-frame-pointer", "-shared", "-fPIC")
        known = symbols(library)
        at = {name: BASE + offsets_of(library, [known[name][0] + 1])[0] for name in ("once", "twice", "leaf")}
        recording = Recording()
        recording.comm(PID, "app")
        recording.mmap(PID, BASE, library.stat().st_size, str(library))
        recording.mmap(PID, 2 * BASE, 4096, "/absent/libgone.so")
        for chain, count in (([at["once"]], 2), ([at["twice"]], 4), ([at["leaf"], at["twice"], at["twice"]], 1),
                             ([at["leaf"]], 2), ([2 * BASE], 1)):
            for _ in range(count):
                recording.sample(PID, [USER, *chain])
        cls.data = saved(recording)

    def test_findings_are_ranked_by_samples(self):
        result = report("-i", self.data)
        self.assertEqual([(finding["function"], finding["samples"]) for finding in result["findings"]],
                         [("twice", 5), ("once", 2), ("idle", 0)])
        self.assertEqual((result["summary"]["samples"], result["summary"]["samples_affected"]), (10, 7))
        self.assertEqual([file["file"] for file in result["files"] if file["skipped"]], ["/absent/libgone.so"])

    def test_text_leaves_out_what_no_sample_touched(self):
        text = check("-i", self.data, status=1).stdout
        self.assertRegex(text.splitlines()[0], r"twice.* \[5 samples, 50\.0%\]$")
        self.assertNotIn("idle", text)
        self.assertIn("idle", check("-v", "-i", self.data, status=1).stdout)

    def test_inside_perf(self):
        done = in_perf(["-i", self.data], "check", status=None)
        self.assertRegex(done.stdout.splitlines()[0], r"twice.* \[5 samples, 50\.0%\]$")
