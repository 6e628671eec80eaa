# SPDX-License-Identifier: MIT
"""What was built from the frozen headers in v1/ keeps working, as do its options, JSON and repaired files.

All in v1/ is from the first release, commit 0f0b789, or was written by it. Never edit it.
"""
import functools
import json
import lzma
import os
import re
import signal
import unittest

import bpf_data
import call_graph
import perf_data as pd
from harness import BUILD, DATA, DLFILTER, PLUGINS, SOURCE, build, need_plugin, perfplug, run, scratch
from probe import FOLDED, FROZEN_HEADERS, NO_REPAIR, START, probe, recording

LIBRARY = BUILD / "host/.libs/libperfplug.so"
EM_X86_64 = 62


def header_text(folder):
    text = "".join((folder / "perfplug" / name).read_text() for name in ("plugin.h", "host.h"))
    return re.sub(r"/\*.*?\*/|\\\n", " ", text, flags=re.S)


def promises(text):
    """{name: tokens}. A struct or an enum may gain tokens at its end, and nothing else may change."""
    patterns = (r"(?s)((?:struct|enum) \w+) \{(.*?)\};", r"#define (\w+)(?<!_ABI)\b(.*\n)",
                r"(?m)^(?=\w)[\w *]*\b(perfplug_\w+\()([^;]*;)", r"(typedef) ([^;]*;)")
    return {name: re.findall(r"\w+|\S", body) + ([] if " " in name else ["end"])
            for pattern in patterns for name, body in re.findall(pattern, text)}


def broken_promises(text):
    now = promises(text)
    return [name for name, tokens in promises(header_text(FROZEN_HEADERS)).items()
            if now.get(name, [])[:len(tokens)] != tokens]


def members(body):
    """The names that a struct's body declares."""
    body = re.sub(r"\(\*(\w+)\)\([^;]*", r" \1", body)
    return re.findall(r"(\w+)\s*[,;]", body)


def growth_assertions(text):
    """C that compiles only if the members that `text` adds lie past the frozen structs, padding and all."""
    frozen = header_text(FROZEN_HEADERS)
    structs, earlier = (dict(re.findall(r"(?s)struct (\w+) \{(.*?)\};", each)) for each in (text, frozen))
    lines = [re.sub(r"(?i)\bperfplug_", r"v1_\g<0>", frozen), text]
    for name, body in earlier.items():
        for member in members(structs[name]):
            rule = (f"== offsetof(struct v1_{name}, {member})" if member in members(body) else f">= sizeof(struct v1_{name})")
            lines.append(f'_Static_assert(offsetof(struct {name}, {member}) {rule}, "{name}.{member}");')
    return re.sub(r"#include <(perfplug/.*|stdio.h)>", "typedef struct File FILE;", "\n".join(lines))


def symbols(path, kind="--defined-only"):
    names = {line.split()[0] for line in run("nm", "-D", "-P", kind, path).stdout.splitlines()}
    return {name for name in names if not name.startswith("PERFPLUG_")}


def json_members(value, path):
    """The path and type of every value in a JSON document."""
    if isinstance(value, dict):
        return {each for key, inner in value.items() for each in json_members(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {each for inner in value for each in json_members(inner, f"{path}[]")}
    return set() if value is None else {f"{path} {type(value).__name__}"}


def members_of_all_json():
    start, made = 0xffffffffc0001000, pd.Recording()
    program = bpf_data.Program(5, [bpf_data.Function("drop", start, b"\x55\x5d\xc3", [(0, 10, "return 0;")])])
    bpf_data.store(made, program)
    bpf_data.load(made, program)
    made.sample(7, [pd.KERNEL, start + 1])
    with_bpf = "--json", "-i", made.write(scratch() / "perf.data")
    faults = [build(scratch() / "code.o", "-c", DATA / "check" / name, compiler="x86_64-linux-gnu-gcc")
              for name in ("x86-faults.S", "x86-doubts.S")]
    commands = (("health", "--json", *call_graph.recording("arm64")), ("health", "--json", "-i", recording()),
                ("check", "--format", "json", "--disassemble", *faults, "/absent"),
                ("bpf", *with_bpf), ("bpf", "--annotate", "drop", *with_bpf))
    return {each for words in commands for each in json_members(json.loads(perfplug(*words, status=None).stdout), words[0])}


class Headers(unittest.TestCase):
    def test_they_have_only_grown(self):
        self.assertEqual(broken_promises(header_text(SOURCE / "include")), [])

    def test_each_kind_of_break_is_seen(self):
        text = header_text(FROZEN_HEADERS)
        for old, new, broken in (("uint32_t place;", "uint64_t place;", ["struct perfplug_frame"]),
                                 ("PERFPLUG_SIGNAL,", "PERFPLUG_NEW, PERFPLUG_SIGNAL,", ["enum perfplug_reason"]),
                                 ("int is_exec", "int is_exec, int more", ["perfplug_feed_comm("]),
                                 ("UINT32_MAX", "UINT32_MAX - 1", ["PERFPLUG_NO_FRAME"]),
                                 ("uint8_t is_live;", "uint8_t is_live; int more;", [])):
            self.assertEqual(broken_promises(text.replace(old, new)), broken)

    def misplaced(self, text, target):
        done = run("clang", f"--target={target}-linux-gnu", "-ffreestanding", "-fsyntax-only", "-xc", "-",
                   input=growth_assertions(text), status=None)
        return re.findall(r"error: .*", done.stderr)

    def test_no_new_member_lies_in_old_padding(self):
        for target in ("x86_64", "i386", "arm", "powerpc", "s390x"):
            self.assertEqual(self.misplaced(header_text(SOURCE / "include"), target), [], target)

    def test_a_member_in_padding_is_seen(self):
        text = header_text(FROZEN_HEADERS).replace("uint8_t is_live;", "uint8_t is_live; uint16_t more;")
        for target in ("x86_64", "i386"):
            self.assertIn("perfplug_source.more", "".join(self.misplaced(text, target)))

    def test_each_is_strict_c_and_cpp_by_itself(self):
        for header in (SOURCE / "include/perfplug").iterdir():
            for language in (("-xc", "-std=c99"), ("-xc++", "-std=c++11")):
                run("gcc", *language, "-fsyntax-only", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror",
                    "-I", SOURCE / "include", header)


class Exports(unittest.TestCase):
    def test_the_library_exports_its_version_script_which_is_its_header(self):
        listed = set(re.findall(r"(perfplug_\w+);", (SOURCE / "host/api/exports.map").read_text()))
        self.assertEqual({name.partition("@")[0] for name in symbols(LIBRARY)}, listed)
        self.assertEqual({name[:-1] for name in promises(header_text(SOURCE / "include")) if name[-1] == "("}, listed)

    def test_released_functions_keep_their_version(self):
        released = {f"{name[:-1]}@@PERFPLUG_0.1" for name in promises(header_text(FROZEN_HEADERS)) if name[-1] == "("}
        self.assertEqual(released - symbols(LIBRARY), set())

    def test_a_plugin_exports_one_symbol_and_imports_none_of_the_host(self):
        self.assertIn(PLUGINS / "folded.so", plugins := list(PLUGINS.iterdir()))
        for plugin in plugins:
            self.assertEqual(symbols(plugin), {"perfplug_entry"})
            self.assertEqual([name for name in symbols(plugin, "--undefined-only") if name.startswith("perfplug_")], [])

    def test_the_core_library_exports_only_its_namespace(self):
        names = symbols(PLUGINS.parent / "libperfplug-core.so")
        self.assertGreater(len(names), 100)
        self.assertEqual([name for name in names if not re.match(r"_Z\w{1,3}8perfplug", name)], [])

    @unittest.skipUnless(DLFILTER.exists(), "the dlfilter is not built")
    def test_the_dlfilter(self):
        self.assertEqual(symbols(DLFILTER), {"filter_description", "filter_event", "filter_event_early",
                                             "perf_dlfilter_fns", "start", "stop"})


class FrozenCommands(unittest.TestCase):
    def test_every_option_is_still_taken(self):
        """In options.txt, a comma joins the spellings of one option, and = marks one with a value."""
        values = {"--plugin": "folded", "--no-plugin": "unwind"}
        for line in (FROZEN_HEADERS / "options.txt").read_text().splitlines():
            command, options = line.split(": ")
            words = [word for option in options.split() for spelling in option.rstrip("=").split(",")
                     for word in [spelling, values.get(spelling, "1")][:1 + option.endswith("=")]]
            self.assertIn(f"usage: perfplug {command} ", perfplug(command, *words).stdout)

    def test_json_has_only_gained_members(self):
        need_plugin("bpf")
        self.assertEqual(set((FROZEN_HEADERS / "json-members.txt").read_text().splitlines()) - members_of_all_json(), set())

    def test_its_repaired_files_read_as_they_did(self):
        for arch in ("arm64", "ppc64le"):
            kept, root, data = FROZEN_HEADERS / "repaired" / arch, call_graph.program(arch).parents[2], scratch() / "perf.data"
            data.write_bytes(lzma.decompress(kept.with_suffix(".data.xz").read_bytes()))
            options = "-i", data, "--symfs", root, "--kallsyms", root / "kallsyms", "--no-inline"
            self.assertEqual(perfplug("folded", *options).stdout, kept.with_suffix(".folded").read_text())
            self.assertEqual(perfplug("script", *options, text=False).stdout,
                             lzma.decompress(kept.with_suffix(".script.xz").read_bytes()))


class FrozenPlugin(unittest.TestCase):
    def perfplug(self, *arguments, data=None, **options):
        return perfplug(*arguments, "--plugin", probe(), "-i", data or recording(), NO_REPAIR, **options).stdout

    def told(self, *arguments, **options):
        return [line.removeprefix("probe ") for line in self.perfplug("probe", "-T", *arguments, **options).splitlines()]

    def test_hooks_run_as_often_as_promised(self):
        self.assertEqual(self.told(), [
            "open - -", "command 0", f"begin {EM_X86_64} cpu-clock host", "record 7", "record 8",
            "stack 2 /absent/app", "sample one 2 at_10", "sample one 4 at_10",
            "stack 2 /absent/app", "sample two 6 at_30", "finish 2 6 period", "report probe"])

    def test_unwind(self):
        made = pd.Recording(pd.Event(sample_type=pd.USUAL | pd.REGS_USER, sample_regs_user=1))
        for registers in ([41], [], [42]):
            made.sample(7, [pd.USER, START], registers=registers)
        told = self.told(data=made.write(scratch() / "perf.data"))
        self.assertEqual([line for line in told if line.startswith("unwind")], ["unwind 41 1", "unwind 42 1"])

    def test_a_command_reads_several_recordings(self):
        self.assertEqual(self.told(recording()).count("finish 2 6 period"), 2)

    def test_sitting_a_recording_out(self):
        self.assertEqual([line.split()[0] for line in self.told("--skip-in", "begin")], ["open", "command", "begin", "report"])

    def test_findings_keep_the_output(self):
        output = scratch() / "out"
        self.told("--find-in", "report", "-o", output, status=1)
        self.assertIn("probe report", output.read_text())

    def test_it_names_edits_weighs_and_drops(self):
        self.assertEqual(self.perfplug("folded"), FOLDED)
        self.assertEqual(self.perfplug("folded", "--add-root", "--weight", "sevens", "--drop", "two"),
                         "one;at_0;at_20;at_10 14\n")


@unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "a plain program can't load a sanitized library")
class FrozenHost(unittest.TestCase):
    @staticmethod
    @functools.cache
    def feeder():
        return build(scratch() / "feeder", "-I", FROZEN_HEADERS, SOURCE / "tests/abi/feeder.c", LIBRARY,
                     f"-Wl,-rpath,{LIBRARY.parent}")

    def feed(self, *words, mistake="none", **options):
        return run(self.feeder(), mistake, "--plugin", probe(), NO_REPAIR, *words, **options)

    def test_stacks_come_back_repaired_and_named(self):
        self.assertEqual(self.feed("--add-root").stdout.splitlines(), [
            "8 /one:at_10 /one:at_20 /one:at_0", "8 /two:at_110 /two:at_120 /two:at_100", "7 /one:at_10 /one:at_20 /one:at_0"])

    def test_filters(self):
        for words in (("--drop", "second"), ("--comms", "first")):
            self.assertEqual(self.feed(*words).stdout.splitlines()[1], "8 dropped")

    def test_a_command(self):
        self.assertEqual(self.feed("folded").stdout, "first;at_20;at_10 15\nsecond;at_120;at_110 8\n")

    def test_the_library_handles_only_sigbus_and_only_while_it_maps_a_binary(self):
        program = build(scratch() / "signals", "-I", FROZEN_HEADERS, SOURCE / "tests/abi/signals.c", LIBRARY,
                        f"-Wl,-rpath,{LIBRARY.parent}")
        self.assertEqual(run(program, LIBRARY).stdout, f"open:\nmapped: {int(signal.SIGBUS)}\nours ran\nclosed:\n")

    def test_a_mistake_is_told_once_and_sticks(self):
        for mistake, words in {"no-size": "without its size", "newer-member": "newer libperfplug", "no-name": "NULL",
                               "no-begin": "perfplug_begin", "no-event": "perfplug_feed_event"}.items():
            done = self.feed("folded", mistake=mistake, status=1)
            self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1))
            self.assertIn(words, done.stderr)
