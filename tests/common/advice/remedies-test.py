# SPDX-License-Identifier: MIT
"""Each remedy suits its recording, and where it can be followed here, its cause then goes."""
import json
import os
import re
import shlex
import shutil
import unittest

import harness
import perf_data
from code_samples import symbols
from harness import build, perfplug, run, scratch
from scene import FEATURE_COMMAND_LINE

SPIN = "__attribute__((noipa)) void spin(char* unused) { for (volatile int i = 0; i < 1e8; ++i) {} }\n"
CALLS = SPIN + "int f0(void) { spin(0); return 1; }" + "".join(
    f"__attribute__((noipa)) int f{n + 1}(void) {{ return f{n}() + 1; }}" for n in range(30)) + "int main(void) { return !f30(); }"
DEEP = SPIN + """__attribute__((noipa)) int dive(int n) { char room[2000] = {0}; n ? dive(n - 1) : (spin(room), 0); return room[n]; }
int main(void) { return dive(DEPTH); }"""
# The frame's size shows neither in its CFI nor in its instructions.
ASSEMBLY = """.globl middle; .type middle, @function; middle: CFI(.cfi_startproc)
    push %rbx; CFI(.cfi_def_cfa_offset 16); push %rbp; CFI(.cfi_def_cfa_offset 24); CFI(.cfi_offset %rbp, -24)
    mov $1, %ebp; mov $24, %ebx; sub %rbx, %rsp; CFI(.cfi_def_cfa_offset SIZE)
    call spin; add %rbx, %rsp; pop %rbp; pop %rbx; ret; CFI(.cfi_endproc)
    .size middle, . - middle; .section .note.GNU-stack, "", @progbits"""
NO_FRAMES = "-fomit-frame-pointer"
BASE = 0x100000


def compiled(text, *flags, name="app"):
    (source := scratch() / "app.c").write_text(text)
    return build(source.with_name(name), source, *flags)


def recorded(program, call_graph):
    return harness.record(scratch() / "perf.data", "-N", "-F", "999", "--call-graph", call_graph, program, event="cpu-clock:u")


def by_perfplug(program, *options):
    harness.need_recording()
    perfplug("record", "-N", "-e", "cpu-clock:u", "-o", data := scratch() / "perf.data", *options, "--", program)
    return data


def made_up(*files, leaf=None, host=os.uname().nodename, words=(), build_ids=(), depth=1):
    """One sample at `leaf`, or else in the first file, in a process that has the files and JIT code."""
    recording = perf_data.Recording(arch=os.uname().machine)
    recording.features[perf_data.FEATURE_HOSTNAME] = recording.string(host)
    recording.features[FEATURE_COMMAND_LINE] = recording.pack("I", len(words)) + b"".join(map(recording.string, words))
    pid = 4_200_000  # above the kernel's limit, so that it has no perf map
    for index, path in enumerate([*files, "//anon"], 1):
        recording.mmap(pid, BASE * index, BASE, str(path))
    for path, build_id in zip(files, build_ids):
        recording.build_id(str(path), build_id)
    recording.sample(pid, [perf_data.USER, *[leaf or BASE + 0x10] * depth])
    return recording.write(scratch() / "perf.data")


def build_id_of(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


class Health:
    def __init__(self, data, *options, **how):
        self.report = json.loads(perfplug("health", "--json", "-i", data, *options, **how).stdout)
        self.text = "\n".join(self.report["remedies"])
        self.trusted = 100 * (self.report["whole"] + self.report["mended"]) / self.report["samples"]
        self.reasons = [cause["reason"] for cause in self.report["causes"]]

    def typed(self, start):
        """The words in the first backticks that start so."""
        return shlex.split(re.search(f"`({start}[^`]*)`", self.text)[1])


class RemedyTest(unittest.TestCase):
    """A run has some twenty samples, so one from its start or its end would get a remedy of its own."""

    def broken(self, data, *options):
        health = Health(data, "-S", "spin", *options)
        self.assertLess(health.trusted, 20, health.report)
        return health

    def assert_mended(self, data, *options):
        health = Health(data, "-S", "spin", *options)
        self.assertGreater(health.trusted, 90, health.report)


@unittest.skipUnless(os.uname().machine == "x86_64", "needs an x86-64 machine")
class Stacks(RemedyTest):
    def assembled(self, *definitions):
        (source := scratch() / "middle.S").write_text(ASSEMBLY)
        return compiled(SPIN + "void middle(void); int main(void) { middle(); return 0; }", source, *definitions)

    def test_code_without_frame_pointers_is_rebuilt_or_unwound(self):
        program = compiled(CALLS, NO_FRAMES)
        health = self.broken(recorded(program, "fp"))
        self.assertRegex(health.text, "^Unwind .* Or rebuild app with")
        self.assert_mended(recorded(program, health.typed("perf record")[-1]))
        self.assert_mended(recorded(compiled(CALLS, *health.typed("-fno-omit")), "fp"))

    def test_a_binary_that_has_frame_pointers_is_not_rebuilt(self):
        for linking in "-pie", "-static":
            program = self.assembled("-DCFI(...)=__VA_ARGS__", "-DSIZE=48", linking)
            health = self.broken(by_perfplug(program, "-g"))
            self.assertEqual(health.text, "Unwind from copies of the stack: `perfplug record` without `-g` or `--call-graph`.")
        self.assert_mended(by_perfplug(program))

    def test_assembly_is_given_cfi_and_not_a_compilers_flag(self):
        for data in recorded(program := self.assembled("-DCFI(...)="), "dwarf"), by_perfplug(program):
            self.assertRegex(self.broken(data).text, r"^No CFI describes the frame of middle in app\. .*\.cfi")
        self.assert_mended(recorded(self.assembled("-DCFI(...)=__VA_ARGS__", "-DSIZE=48"), "dwarf"))

    def test_cfi_that_led_nowhere_is_not_called_wrong(self):
        health = self.broken(recorded(self.assembled("-DCFI(...)=__VA_ARGS__", "-DSIZE=56"), "dwarf"))
        self.assertRegex(health.text, "^The CFI of middle in app led nowhere.*gdb")

    def test_a_short_copy_is_enlarged_by_the_recorder_that_made_it(self):
        program = compiled(DEEP, "-DDEPTH=8", NO_FRAMES)
        self.assert_mended(recorded(program, self.broken(recorded(program, "dwarf")).typed("perf record")[-1]))
        health = self.broken(by_perfplug(program, "--call-graph", "dwarf,8192"))
        self.assertNotIn("perf record", health.text)
        self.assert_mended(by_perfplug(program, *health.typed("perfplug record")[2:]))

    def test_frame_pointers_lead_on_where_no_copy_can(self):
        program = compiled(DEEP, "-DDEPTH=50")
        self.assertRegex(self.broken(recorded(program, "dwarf,65528")).text, "^Use `perfplug record`")
        self.assert_mended(by_perfplug(program, "--no-bpf"))
        health = self.broken(by_perfplug(compiled(DEEP, "-DDEPTH=50", NO_FRAMES), "--no-bpf"))
        self.assertRegex(health.text, "^Rebuild app with `-fno-omit-frame-pointer[^`]*`: frame pointers lead on")

    def test_a_chain_that_ends_before_the_copy_does_is_lengthened(self):
        program = compiled(DEEP.replace("2000", "400"), "-DDEPTH=300")
        self.assertIn("sysctl kernel.perf_event_max_stack=", self.broken(by_perfplug(program, "--no-bpf")).text)

    def test_the_users_own_limit_is_not_blamed_on_the_kernel(self):
        health = self.broken(by_perfplug(program := compiled(CALLS), "--call-graph", "fp,20"))
        self.assertRegex(health.text, "^Record again without the limit of 20 frames")
        self.assert_mended(by_perfplug(program, *health.typed("-g")))

    def test_frame_pointers_lead_past_an_untouched_page(self):
        text = SPIN + "__attribute__((noipa)) int mid(void) { char room[200000]; room[0] = 1; spin(room); return room[0]; } int main(void) { return !mid(); }"
        health = self.broken(by_perfplug(compiled(text, NO_FRAMES), "--no-bpf"))
        self.assert_mended(by_perfplug(compiled(text, *health.typed("-fno-omit")), "--no-bpf"))

    def test_perf_is_asked_for_no_kernel_chains_where_there_were_none(self):
        health = self.broken(recorded(compiled(CALLS, NO_FRAMES), "fp"))
        self.assertEqual(health.typed("perf record"), ["perf", "record", "--user-callchains", "--call-graph", "dwarf"])


class Architectures(unittest.TestCase):
    def advice(self, arch, compiler):
        """For a chain that leads from a caller without a frame to nowhere."""
        (source := scratch() / "app.c").write_text(CALLS)
        program = build(source.with_name("app"), source, NO_FRAMES, "-fPIE", "-pie", "-nostdlib", "-Wl,-e,main", compiler=compiler)
        recording = perf_data.Recording(arch=arch)
        recording.mmap(7, BASE, BASE, str(program))
        recording.sample(7, [perf_data.USER, BASE + symbols(program)["spin"][0] + 8, 0x1234, 0x5678])
        return Health(recording.write(scratch() / "perf.data")).text

    def test_flags_suit_the_architecture(self):
        self.assertIn("-mno-omit-leaf-frame-pointer`", self.advice("aarch64", "aarch64-linux-gnu-gcc"))


class Files(RemedyTest):
    def setUp(self):
        self.program = compiled(SPIN + "int main(void) { spin(0); }")
        self.leaf = BASE + symbols(self.program)["spin"][0]
        self.build_id = build_id_of(self.program)

    def data(self, path=None, **how):
        return made_up(path or self.program, leaf=self.leaf, build_ids=[self.build_id], **how)

    def assert_named(self, data, *options):
        health = Health(data, *options)
        self.assertEqual(health.report["no_symbols"], [])
        self.assertNotIn("no_binary", health.reasons)

    def test_a_local_file_is_not_fetched_from_the_recorded_machine(self):
        data, kept = self.data(), scratch()
        shutil.move(self.program, kept)
        self.assertRegex(Health(data).text, "^The recorded path no longer has app.* `--search-path DIR`")
        shutil.copy(compiled("int main(void) {}"), self.program)
        self.assertRegex(Health(data).text, "^Another build has replaced app.* `--search-path DIR`")
        self.assert_named(data, "--search-path", kept)

    def test_a_foreign_file_is(self):
        data, root = self.data("/opt/app", host="elsewhere"), scratch()
        self.assertRegex(Health(data).text, "^Get app from the recorded machine.*`--symfs DIR`")
        self.assertRegex(Health(data, "--symfs", root).text, "^Put the recorded build of app below the folder of `--symfs`")
        (root / "opt").mkdir()
        shutil.copy(self.program, root / "opt")
        self.assert_named(data, "--symfs", root)

    def test_a_backtick_in_a_name_starts_no_command(self):
        self.assertIn(r"Get a\x60b\x60 from", Health(self.data("/opt/a`b`", host="elsewhere")).text)

    def test_a_file_that_is_no_binary_is_not_sent_for(self):
        (path := scratch() / "code.cache").write_text("not ELF")
        self.assertEqual(Health(made_up(path)).text, "")

    def test_only_a_file_from_repair_has_an_original(self):
        through_perf = "/usr/bin/perf", "record", "--control=fd:4,5", "-o", "-"
        for words, advice in ((("perf", "record", "-g"), "Then repair the original, or record again."),
                              (("perfplug", "record", "--call-graph", "fp"), "The recorder could not read app."),
                              (through_perf, "The recorder could not read app.")):
            perfplug("repair", "-i", self.data("/opt/app", words=words, depth=3), "-o", copy := scratch() / "copy.data")
            self.assertIn(advice, Health(copy).text)
            text = Health(copy, "--search-path", self.program.parent).text
            self.assertRegex(text, "verdicts are final.*record again")
            self.assertEqual("original" in text, "original" in advice)

    def stripped(self, debug_name):
        """Returns the debug file, which lies where nobody looks."""
        run("objcopy", "--only-keep-debug", self.program, debug := scratch() / debug_name)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.program)
        return debug

    def test_a_vendors_debug_file_is_named(self):
        debug = self.stripped("app.dbg")
        self.assertIn("Get app.dbg from whoever built app", Health(self.data()).text)
        self.assert_named(self.data(), "--search-path", debug.parent)

    def test_an_unstripped_copy_will_do(self):
        shutil.copy(self.program, kept := scratch())
        run("strip", self.program)
        self.assertIn("folder of an unstripped app", Health(self.data()).text)
        self.assert_named(self.data(), "--search-path", kept)

    def installed(self, distribution, package):
        root = scratch()
        for path, text in (("etc/os-release", f'NAME="Some"\nID={distribution}\n'), ("var/lib/dpkg/info/app.list", "/.\n/bin/app.old\n"),
                           (f"var/lib/dpkg/info/{package}:amd64.list", "/.\n/bin\n/bin/app\n"), ("usr/bin/app", "")):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        shutil.copy(self.program, root / "usr/bin/app")
        return root

    def test_a_distributions_package_and_server_are_named(self):
        debug, data = self.stripped(f"{self.build_id[2:]}.debug"), self.data("/usr/bin/app", host="elsewhere")
        has_debuginfod = "#define HAVE_LIBDEBUGINFOD" in (harness.BUILD / "config.h").read_text()
        for distribution, package, advice, server in (("debian", "tools", " tools-dbgsym ", "debuginfod.debian.net"),
                                                      ("ubuntu", "python3.12-minimal", " python3.12-dbg ", "debuginfod.ubuntu.com"),
                                                      ("other", "$(reboot)", " the debug package ", "debuginfod.elfutils.org")):
            text = Health(data, "--symfs", root := self.installed(distribution, package)).text
            self.assertIn(advice, text)
            self.assertEqual(f"`DEBUGINFOD_URLS=https://{server}`" in text, has_debuginfod)
        (folder := root / "usr/lib/debug/.build-id" / self.build_id[:2]).mkdir(parents=True)
        shutil.copy(debug, folder)
        self.assert_named(data, "--symfs", root)

    def test_this_machines_package_is_dpkgs(self):
        harness.need("dpkg-query", "gzip")
        program = os.path.realpath(shutil.which("gzip"))
        package = run("dpkg-query", "--search", "*/bin/gzip").stdout.split(":")[0]
        self.assertIn(f"install {package}-dbgsym", Health(made_up(program)).text)

    def test_symbols_that_are_there_are_not_asked_for(self):
        health = Health(made_up(self.program))
        self.assertEqual(len(health.report["no_symbols"]), 1)
        self.assertNotRegex(health.text, "symbols|unstripped")


class Runtimes(unittest.TestCase):
    """A stand-in has the symbols and texts by which the real runtime's version shows."""
    JVM = "JNI_CreateJavaVM", "gHotSpotVMStructs"
    RECORD_FLAGS = "`perfplug record --runtime-flags -- COMMAND`"

    def advice(self, names, texts=(), program="/opt/bin/java", **how):
        """The only sample is in JIT code, so its stack doesn't show the runtime's file."""
        source = "".join(f"void {name}(void) {{}}" for name in names) + f'const char texts[] = "{" ".join(texts)}";'
        library = compiled(source, "-shared", "-fPIC", name="lib.so")
        return Health(made_up(library, program, leaf=3 * BASE + 0x10, **how)).text

    def test_java_is_given_the_flags_that_its_version_has(self):
        for texts, has_map in ((), False), (["DumpPerfMapAtExit"], True):
            text = self.advice(self.JVM, texts)
            self.assertIn("-XX:+PreserveFramePointer", text)
            self.assertEqual(("DumpPerfMapAtExit" in text, "jcmd" in text, "Use Java 17" not in text), (has_map,) * 3)
            self.assertNotIn(self.RECORD_FLAGS, text)
            self.assertIn("`perfplug record` needs no flag", text)

    def test_a_flag_that_was_given_is_not_asked_for(self):
        words = "perf", "record", "java", "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer"
        text = self.advice(self.JVM, ["DumpPerfMapAtExit"], words=words)
        self.assertNotIn("-XX", text)
        self.assertIn("Java was told to write perf-4200000.map", text)
        self.assertIn("Copy perf-4200000.map", self.advice(self.JVM, ["DumpPerfMapAtExit"], words=words, host="elsewhere"))

    def test_flags_in_a_variable_count_only_where_it_is_read(self):
        words = "perf", "record", "env", "JDK_JAVA_OPTIONS=-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer", "start.sh"
        new = "jdk.module.path", "DumpPerfMapAtExit"
        self.assertNotIn("-XX", self.advice(self.JVM, new, words=words))
        self.assertIn("Run Java with `-XX:+PreserveFramePointer`.", self.advice(self.JVM, words=words))
        text = self.advice(self.JVM, new, "/opt/bin/javac", words=words)
        self.assertRegex(text, "(?s)PreserveFramePointer.*DumpPerfMapAtExit")
        self.assertNotIn(self.RECORD_FLAGS, text)
        self.assertIn("`-J-XX:+UnlockDiagnosticVMOptions -J-XX:+DumpPerfMapAtExit`", text)

    def test_no_runtime_is_given_anothers_flags(self):
        for names, own in (["coreclr_execute_assembly"], "DOTNET_PerfMapEnabled=3"), (["unknown_jit"], "If this JIT has an option"), \
                (["enif_make_atom", "erts_schedule"], "`+JPperf true`"), (["luaJIT_setmode"], "LUAJIT_USE_PERFTOOLS"):
            text = self.advice(names)
            self.assertIn(own, text)
            self.assertNotRegex(text, "Java|Node|-XX|perf-basic-prof")
            self.assertEqual(self.RECORD_FLAGS in text, "DOTNET" in own or "JPperf" in own)

    def test_a_trampoline_shows_that_python_has_its_option(self):
        python = compiled("void _PyEval_EvalFrameDefault(void) {} void PyUnstable_WritePerfMapEntry(void) {}", "-shared", "-fPIC")
        recording, pid = perf_data.Recording(arch=os.uname().machine), os.getpid()
        recording.mmap(pid, BASE, BASE, str(python))
        recording.mmap(pid, 2 * BASE, BASE, "//anon")
        recording.sample(pid, [perf_data.USER, BASE + symbols(python)["_PyEval_EvalFrameDefault"][0]])
        self.assertIn("Run it with `-X perf`", Health(recording.write(scratch() / "perf.data")).text)
        with open(path := f"/tmp/perf-{pid}.map", "w") as perf_map:
            self.addCleanup(os.remove, path)
            perf_map.write(f"{2 * BASE:x} 20 py::main:s.py\n")
        recording.sample(pid, [perf_data.USER, 2 * BASE + 4])
        self.assertNotIn("-X perf", Health(recording.write(scratch() / "perf.data")).text)


class Erlang(unittest.TestCase):
    def test_it_is_told_of_its_flag_whoever_recorded(self):
        beam = compiled("void enif_make_atom(void) {} void erts_schedule(void) {}", "-shared", "-fPIC")
        data = made_up(beam, leaf=2 * BASE + 0x10, words=["perfplug", "record", "--call-graph", "fp"], depth=3)
        perfplug("repair", "-i", data, "-o", copy := scratch() / "copy.data")
        self.assertIn("Run Erlang with `+JPperf true`. `perfplug record --runtime-flags", Health(copy).text)
        self.assertEqual(Health(data).text, "Run Erlang with `+JPperf true`. `perfplug record --runtime-flags -- COMMAND` sees to that.")


class Gaps(unittest.TestCase):
    def advice(self, samples, unsampled, lost=0, words=(), **flags):
        recording = perf_data.Recording(perf_data.Event(is_repaired=True, flags={"freq": 1, **flags}))
        recording.features[FEATURE_COMMAND_LINE] = recording.pack("I", len(words)) + b"".join(map(recording.string, words))
        for tid in samples:
            recording.sample(tid, [perf_data.USER, BASE])
        for tid in unsampled:
            recording.sample(tid, [perf_data.USER, perf_data.USER, perf_data.UNSAMPLED])
        recording.lost(lost)
        return Health(recording.write(scratch() / "perf.data")).text

    def test_unsampled_time_is_explained_by_what_the_recording_shows(self):
        busy = [7] * 10
        self.assertRegex(self.advice(busy, range(10, 20)), r"^Tasks that end .* higher `-F`, or as root with `-a`\.$")
        self.assertNotIn("-a", self.advice(busy, range(10, 20), words=["perfplug", "record", "-a"]))
        self.assertRegex(self.advice([7], busy, exclude_kernel=1), r"^Time in the kernel .*perf_event_paranoid.*\.$")
        self.assertEqual(self.advice(busy, busy, lost=10, exclude_kernel=1), "Samples were lost: record with a larger -m or a lower -F.")
