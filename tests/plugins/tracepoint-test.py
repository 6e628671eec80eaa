# SPDX-License-Identifier: MIT
"""Decoding, --where and --weight, on recordings that the tests make up."""
import itertools
import operator
import sys
import unittest

import harness
import perf_data
from tracing_data import Tracepoint, TraceRecording

TEXT, STRING = 0xffffffff81000000, 0xffffffff82000000
MIXED = Tracepoint("demo:mixed", [
    ("unsigned long site", "Q"), ("const char * what", "Q"), ("char comm[8]", "8s"), ("int delta", "i"),
    ("__data_loc char[] path", "s"), ("__rel_loc char[] note", "s"), ("__data_loc u32[] words", "I"),
    ("u16 ports[2]", "2H"), ("u8 address[4]", "4B"), ("u32 flags", "I")],
    '"%pS %s %s %d %s %s %s %u %pI4 %s", (void *)REC->site, REC->what, REC->comm, REC->delta, __get_str(path), '
    '__get_rel_str(note), __print_array(__get_dynamic_array(words), __get_dynamic_array_len(words) / 4, 4), '
    'REC->ports[1], REC->address, __print_flags(REC->flags, "|", { 1, "A" }, { 4, "C" })')
MIXED_VALUES = (TEXT + 0x123, STRING, b"nginx", -5, b"/etc/hosts", b"hi", [1, 70000], [80, 443], [10, 0, 0, 1], 5)
MIXED_TEXT = "allocate+0x23 constant nginx -5 /etc/hosts hi 1 70000 443 10.0.0.1 A|C"
READ = Tracepoint("demo:read", [("long ret", "q"), ("u32 bytes", "I"), ("__data_loc char[] name", "s")],
                  '"%ld %u %s", REC->ret, REC->bytes, __get_str(name)')
TICK = Tracepoint("demo:tick", [("int cpu", "i")], '"%d", REC->cpu')


def setUpModule():
    harness.need_plugin("tracepoint")


def saved(recording, pipe=False):
    return recording.write(harness.scratch() / "perf.data", pipe)


def mixed(**options):
    recording = TraceRecording(MIXED, strings={STRING: "constant", STRING + 16: "", STRING + 32: "x"}, **options)
    recording.kernel_mmap(TEXT, 0x10000)
    recording.hit(MIXED, *MIXED_VALUES)
    return recording


def kallsyms():
    path = harness.scratch() / "kallsyms"
    path.write_text(f"{TEXT:x} T _text\n{TEXT + 0x100:x} T allocate\n{TEXT + 0x200:x} T _etext\n")
    return "--kallsyms", path


def script(path, *options, **how):
    return harness.perfplug("script", "-i", path, "-F", "trace", *options, **how)


def texts(done):
    """Without the frames, which a pipe has whatever -F says."""
    return [line.strip() for line in done.stdout.splitlines() if line.strip() and not line.startswith("\t")]


class Listing(unittest.TestCase):
    def test_events_and_their_fields(self):
        recording = TraceRecording(READ, TICK)
        recording.hit(READ, 1, 2, b"name")
        for pipe in (False, True):
            lines = [" ".join(line.split()) for line in harness.perfplug("events", "-i", saved(recording, pipe)).stdout.splitlines()]
            self.assertEqual([line for line in lines if not line.startswith("common_")], [
                "demo:read: 1 sample", "ret long", "bytes u32", "name __data_loc char[]", "demo:tick: 0 samples", "cpu int"])


class Decoding(unittest.TestCase):
    def test_every_kind_of_field_in_either_byte_order_from_a_file_or_a_pipe(self):
        for big_endian, pipe in itertools.product((False, True), repeat=2):
            with self.subTest(big_endian=big_endian, pipe=pipe):
                done = script(saved(mixed(big_endian=big_endian), pipe), *kallsyms())
                self.assertEqual(texts(done), [MIXED_TEXT])

    def test_a_32_bit_kernel(self):
        point = Tracepoint("demo:old", [("const char * what", "I"), ("unsigned long size", "I")],
                           '"%s %lx", REC->what, REC->size')
        recording = TraceRecording(point, strings={0xc0001000: "constant"}, long_size=4, arch="ppc", big_endian=True)
        recording.hit(point, 0xc0001000, 0xfffffffe)
        self.assertEqual(texts(script(saved(recording))), ["constant fffffffe"])

    def test_inside_perf_the_plugin_uses_its_own_library(self):
        # perf exports tep_* functions for handles of another layout.
        path = saved(mixed())
        for where, wanted in ('path == "/etc/hosts"', [MIXED_TEXT]), ("delta > 0", []):
            done = harness.in_perf(["-i", path, *kallsyms()], "script", "-F", "trace", "--where", where)
            self.assertEqual(texts(done), wanted)

    def test_inside_perf_an_error_unwinds_through_the_plugin(self):
        done = harness.in_perf(["-i", saved(mixed())], "script", "--where", "absent == 1", status=2)
        self.assertIn("there is no field absent", done.stderr)

    def test_another_plugin_reads_fields_by_name(self):
        plugin = harness.build(harness.scratch() / "read-fields.so", "-shared", "-fPIC", "-I",
                               harness.SOURCE / "include", harness.DATA / "tracepoint/read-fields.c")
        names = "delta", "flags", "common_pid", "comm", "path", "note", "address", "ports", "absent"
        ports = (80).to_bytes(2, sys.byteorder) + (443).to_bytes(2, sys.byteorder)
        wanted = ["-5", "5", "7", b"nginx".hex(), b"/etc/hosts".hex(), b"hi".hex(), "0a000001", ports.hex(), "none"]
        for big_endian in False, True:
            path = saved(mixed(big_endian=big_endian))
            done = harness.perfplug("--plugin", plugin, "read-fields", "-i", path,
                                    *(f"--field={name}" for name in names))
            self.assertEqual(done.stdout.split(), wanted)


class LibraryPlugins(unittest.TestCase):
    SWITCH = Tracepoint("sched:sched_switch", [
        ("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"), ("int prev_prio", "i"), ("long prev_state", "q"),
        ("char next_comm[16]", "16s"), ("pid_t next_pid", "i"), ("int next_prio", "i")], '"from %s", REC->prev_comm')
    BY_PLUGIN = ["app:7 [120] S ==> other:8 [100]"]

    def setUp(self):
        recording = TraceRecording(self.SWITCH)
        recording.hit(self.SWITCH, b"app", 7, 120, 1, b"other", 8, 100)
        self.path = saved(recording)

    def test_only_the_option_loads_them_and_never_from_home(self):
        home = harness.scratch()
        source, evidence = home / "plugin.c", home / "loaded"
        source.write_text('#include <stdio.h>\n__attribute__((constructor)) void mark(void) {\n'
                          f'    fclose(fopen("{evidence}", "w"));\n}}\n')
        for folder in ".local/lib/traceevent/plugins", ".traceevent/plugins":
            (home / folder).mkdir(parents=True)
            harness.build(home / folder / "plugin_mine.so", "-shared", "-fPIC", source)
        environment = {"HOME": home, "TRACEEVENT_PLUGIN_DIR": home / ".traceevent/plugins"}
        self.assertEqual(texts(script(self.path, env=environment)), ["from app"])
        done = script(self.path, "--traceevent-plugins", env=environment, status=None)
        self.assertFalse(evidence.exists())
        if "install libtraceevent1-plugin" in done.stderr:
            self.skipTest("libtraceevent's plugins are not installed")
        self.assertEqual(texts(done), self.BY_PLUGIN)

    def test_inside_perf_they_work_or_are_refused(self):
        done = harness.in_perf(["-i", self.path], "script", "-F", "trace", "--traceevent-plugins", status=None)
        if texts(done) != self.BY_PLUGIN:  # as with a perf that links to the shared library
            self.assertIn("--traceevent-plugins can't work inside perf", done.stderr)


class Damage(unittest.TestCase):
    FIELDS = [("int a", "i"), ("int b", "i"), ("u8 bytes[4]", "4B")]

    def printed(self, print_format, *pairs):
        point = Tracepoint("demo:bad", self.FIELDS, print_format)
        recording = TraceRecording(point, TICK)
        for a, b in pairs:
            recording.hit(point, a, b, [1, 2, 3, 4])
        recording.hit(TICK, 3)
        done = script(saved(recording))
        self.assertEqual(texts(done)[-1], "3")
        return texts(done)[:-1], done.stderr

    def test_operands_from_the_payload_are_checked_for_each_sample(self):
        huge = 2**31 - 1
        for print_format, good, bad in (('"%d", REC->a / REC->b', "3", 0), ('"%d", REC->a % (u8)REC->b', "0", 256),
                                        ('"%d", REC->bytes[REC->b]', "3", huge),
                                        ('"%s", __print_hex(REC->bytes, REC->b)', "01 02", huge),
                                        ('"%s", __print_array(REC->bytes, REC->b, 1)', "1 2", huge),
                                        ('"%d%.*s", REC->a, REC->b, "xyz"', "6xy", -1)):
            with self.subTest(print_format):
                lines, errors = self.printed(print_format, (6, 2), (6, bad))
                self.assertEqual(lines, [good, f"a=6 b={bad} bytes=01020304"])
                self.assertIn("1 sample of demo:bad printed as plain fields", errors)

    def test_a_division_that_the_format_guards_itself_is_printed(self):
        lines, errors = self.printed('"%d", REC->b ? (REC->a / REC->b) : 9', (6, 2), (6, 0))
        self.assertEqual(lines, ["3", "9"])
        self.assertNotIn("plain fields", errors)

    def test_a_broken_format_costs_only_its_own_text(self):
        for print_format in ('"%s", __print_flags(REC->a, "|", {', '"%d", (REC->', '"%d", ' + "(" * 200_000,
                             '"%s", __print_hex(1 + 2, 3)', '"%2000000000d", REC->a', '"%*.*s", 1, 2, "x"',
                             '"%s", __get_str(a)', '"%s", __print_symbolic(REC->a, { 1 / 0, "x" }, { ? })'):
            with self.subTest(print_format[:60]):
                self.assertIn("a=6 b=2 bytes=", self.printed(print_format, (6, 2))[0][0])

    def test_a_payload_that_does_not_fit_is_counted(self):
        recording = TraceRecording(READ)
        whole = READ.payload("<", [recording.FIRST_ID, 0, 0, 7, 1, 2, b"name"])
        for raw in whole[:12], whole[:20] + b"\xff\xff\x04\0", b"\1\0" + whole[2:], whole:
            recording.sample(7, raw=raw)
        done = script(saved(recording))
        self.assertEqual(texts(done), ["1 2 name"])
        self.assertIn("3 samples of demo:read could not be decoded", done.stderr)

    def test_without_the_formats_stacks_are_still_read_but_not_filtered(self):
        for size, message in (-20, "the tracing data is damaged"), (0, "lacks the formats"):
            recording = mixed()
            section = recording.features.pop(perf_data.FEATURE_TRACING_DATA)
            if size:
                recording.features[perf_data.FEATURE_TRACING_DATA] = section[:size]
            path = saved(recording)
            done = harness.perfplug("script", "-i", path, status=None)
            self.assertIn("demo:mixed", done.stdout)
            self.assertIn(message, done.stderr)
            self.assertIn(message, script(path, "--where", "delta < 0", status=1).stderr)


class Where(unittest.TestCase):
    ROWS = list(itertools.product((-2**63, -11, -1, 0, 1, 4096, 2**63 - 1), (0, 6, 2**32 - 1), ("", "nginx", "a b:c")))

    @classmethod
    def setUpClass(cls):
        cls.paths = []
        for big_endian in False, True:
            recording = TraceRecording(READ, TICK, big_endian=big_endian)
            for index, (ret, size, name) in enumerate(cls.ROWS):
                recording.hit(READ, ret, size, name.encode(), cpu=index % 2)
            recording.hit(TICK, 3)
            cls.paths.append(saved(recording))

    def check(self, wanted, *conditions):
        rows = [f"{ret} {size} {name}".strip() for ret, size, name in self.ROWS if wanted(ret, size, name)]
        self.assertTrue(0 < len(rows) < len(self.ROWS))
        options = [f"--where={condition}" for condition in conditions]
        # libtraceevent's filter parser leaks the token of each `!`.
        env = {"LSAN_OPTIONS": "detect_leaks=0"} if any("!" in option.replace("!=", "") for option in options) else {}
        for path in self.paths:
            with self.subTest(conditions):
                self.assertEqual(texts(script(path, *options, env=env)), rows)

    def test_signed_fields_are_ordered_as_signed(self):
        relations = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
                     "==": operator.eq, "!=": operator.ne}
        for (relation, holds), number in itertools.product(relations.items(), (-11, 0)):
            self.check(lambda ret, size, name: holds(ret, number), f"ret {relation} {number}")

    def test_numbers_and_text(self):
        self.check(lambda ret, size, name: size > 6, "bytes>0x6")
        self.check(lambda ret, size, name: size & 8, " bytes & 010\r\n")
        self.check(lambda ret, size, name: name == "a b:c", "name == 'a b:c'")
        self.check(lambda ret, size, name: name == "", 'name == ""')
        self.check(lambda ret, size, name: name != "nginx", "name != nginx")
        self.check(lambda ret, size, name: name.startswith("ng"), 'name =~ "^NG.*x$"')
        self.check(lambda ret, size, name: "b" not in name, 'name !~ "b"')
        self.check(lambda *row: self.ROWS.index(row) % 2, "CPU == 1 && ret != 5")

    def test_logic_has_the_precedence_of_c(self):
        self.check(lambda ret, size, name: ret != 0 and name == "nginx", 'ret != 0 && name == "nginx"')
        self.check(lambda ret, size, name: ret == 1 or (size == 6 and not name), 'ret == 1 || bytes == 6 && name == ""')
        self.check(lambda ret, size, name: (ret == 1 or size == 6) and not name,
                   '(ret == 1 || bytes == 6) && name == ""')
        self.check(lambda ret, size, name: ret >= 0 and size == 6, "!(ret < 0) && bytes == 6")
        self.check(lambda ret, size, name: size == 6 and not (ret < 0 or name),
                   'bytes == 6 && !(ret < 0 || !name == "")')
        self.check(lambda ret, size, name: ret == 1, "!!((ret == 1))")
        self.check(lambda ret, size, name: ret == 1 and size == 0, "ret == 1 || ret == 2", "bytes == 0")
        self.check(lambda ret, size, name: 0 <= ret < 300, " || ".join(f"ret == {n}" for n in range(300)))

    def test_an_event_without_the_fields_is_left_out_with_a_note(self):
        done = script(self.paths[0], "--where", "cpu == 3")
        self.assertEqual(texts(done), ["3"])
        self.assertIn(f"for lack of the fields of --where: {len(self.ROWS)} samples of demo:read", done.stderr)

    def test_one_condition_can_span_events(self):
        done = script(self.paths[0], "--where", 'cpu == 3 || ret == 1 && bytes == 6 && name == "nginx"')
        self.assertEqual(texts(done), ["1 6 nginx", "3"])

    def test_an_address_is_compared_by_its_function(self):
        path = saved(mixed())
        self.assertEqual(texts(script(path, *kallsyms(), "--where", 'site == "allocate"')), [MIXED_TEXT])
        self.assertEqual(texts(script(path, *kallsyms(), "--where", 'site == "release"')), [])

    def test_mistakes_are_explained(self):
        for condition, message in (
                ("byte == 1", "there is no field byte; demo:read has ret, bytes, name; demo:tick has cpu"),
                ("ret = 1", "expected one of == != < <= > >= & =~ !~ before '= 1'"),
                ("ret == 1 and cpu == 2", "expected &&, || or the end before 'and cpu == 2'"),
                ("(ret == 1", "expected &&, || or ) at the end"), ("", "expected the name of a field"),
                ('name == "x', "a quote isn't closed"), ('ret == "x"', "the field is a number"),
                ("ret > bytes", "the field is a number"), ("bytes > -1", "never negative"),
                ('name < "x"', "text can be compared only by"), ('name =~ "["', "no basic regular expression"),
                ("(" * 1000, "nests at most")):
            with self.subTest(condition[:40]):
                self.assertIn(message, script(self.paths[0], "--where", condition, status=2).stderr)
        done = script(self.paths[0], "-e", "demo:tick", "--where", "ret == 1", status=2)
        self.assertIn("there is no field ret; demo:tick has cpu", done.stderr)
        done = harness.perfplug("folded", "-i", saved(perf_data.Recording()), "--where", "a == 1", status=2)
        self.assertIn("--where needs tracepoints", done.stderr)


class Weight(unittest.TestCase):
    def setUp(self):
        recording = TraceRecording(TICK, READ)
        recording.hit(TICK, 3)
        for pid, ret, size in (7, 100, 5), (7, -11, 6), (8, 20, 7), (7, 3, 8):
            recording.comm(pid, f"app{pid}")
            recording.hit(READ, ret, size, b"", pid=pid)
        self.path = saved(recording)

    def weights(self, *options):
        done = harness.perfplug("folded", "-i", self.path, *options)
        stacks = harness.folded_stacks(done.stdout)
        return {stack.partition(";")[0]: weight for stack, weight in stacks.items()}, done.stderr

    def test_a_field_weighs_the_event_that_has_it(self):
        weights, errors = self.weights("--weight", "bytes")
        self.assertEqual(weights, {"app7": 19, "app8": 7})
        self.assertIn("for lack of the field bytes: 1 sample of demo:tick", errors)
        self.assertEqual(self.weights("--weight", "bytes", "--where", "ret < 50")[0], {"app7": 14, "app8": 7})

    def test_negative_values_are_left_out_and_counted(self):
        weights, errors = self.weights("--weight", "ret")
        self.assertEqual(weights, {"app7": 103, "app8": 20})
        self.assertIn("1 sample of demo:read whose ret is negative", errors)

    def test_a_wrong_name_lists_the_numeric_fields(self):
        done = harness.perfplug("folded", "-i", self.path, "--weight", "name", status=2)
        self.assertIn("cpu, ret, bytes", done.stderr)
