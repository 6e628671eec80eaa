# SPDX-License-Identifier: MIT
"""Loads a real BPF program, and checks what perfplug says against the kernel's own tables."""
import collections
import contextlib
import functools
import json
import os
import platform
import subprocess
import unittest

import harness

NAME = "filter_with_a_long_name"
NOT_PERMITTED = 77
OPTIONS = "-N", "-g", "-c", "250007"


@functools.cache
def built():
    harness.need_plugin("bpf")
    harness.need("clang", "gcc")
    folder, source = harness.scratch(), harness.DATA / "bpf"
    loader = harness.build(folder / "loader", source / "loader.c", "-lbpf")
    triplet = harness.run("gcc", "-print-multiarch").stdout.strip()
    program = harness.build(folder / "filter.o", "-target", "bpf", "-fno-unroll-loops", f"-I/usr/include/{triplet}",
                            "-c", source / "filter.bpf.c", compiler="clang")
    return loader, program, harness.run(loader, "hold", program, status=None)


class Tables:
    """What the loader printed."""

    def __init__(self, text):
        rows = [line.split(" ", 3) for line in text.splitlines() if line]
        self.id = rows[0][1]
        self.functions = [(int(row[1]), int(row[2])) for row in rows if row[0] == "function"]
        self.lines = [(int(row[1]), int(row[2]), row[3]) for row in rows if row[0] == "line"]

    def line_at(self, address):
        for start, size in self.functions:
            if start <= address < start + size:
                return [(number, text) for at, number, text in self.lines if start <= at <= address][-1]
        return None

    def leaf_counts(self, path):
        addresses = harness.run("perf", "script", "-i", path, "-G", "-F", "ip").stdout.split()
        counts = collections.Counter(self.line_at(int(address, 16)) for address in addresses)
        return {line: count for line, count in counts.items() if line and line[0]}

    def entry_in(self, done):
        (program,) = (program for program in json.loads(done.stdout)["programs"] if program["id"] == int(self.id))
        return program


class Loaded(unittest.TestCase):
    def setUp(self):
        self.loader, self.program, trial = built()
        if trial.returncode == NOT_PERMITTED:
            self.skipTest("loading and inspecting a BPF program needs CAP_BPF, CAP_SYS_ADMIN, CAP_SYSLOG and the JIT")
        self.assertEqual(trial.returncode, 0, trial.stderr)
        self.path = harness.scratch() / "perf.data"

    @contextlib.contextmanager
    def held(self):
        with subprocess.Popen([self.loader, "hold", self.program], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as holder:
            yield Tables("".join(iter(lambda: holder.stdout.readline().removeprefix("\n"), "")))

    def check_lines(self, tables, done=None):
        program = tables.entry_in(done or harness.perfplug("bpf", "-i", self.path, "--json"))
        wanted = tables.leaf_counts(self.path)
        self.assertGreater(len(wanted), 2)
        self.assertEqual({(line["line"], line["source"]): line["self"] for line in program["lines"]
                          if line["self"] and line["line"]}, wanted)
        self.assertEqual([function["name"] for function in program["functions"]], [NAME, "scramble"])

    def test_a_program_that_comes_and_goes_during_the_recording(self):
        with open(harness.scratch() / "tables", "w+") as output:
            harness.record(self.path, *OPTIONS, self.loader, "run", self.program, stdout=output, with_bpf=True)
            output.seek(0)
            tables = Tables(output.read())
        self.check_lines(tables)
        with self.subTest("inside perf"):
            self.check_lines(tables, harness.in_perf(["-i", self.path], "bpf", "--json"))

    def test_a_program_that_was_there_before(self):
        with self.held() as tables:
            harness.record(self.path, *OPTIONS, self.loader, "run-id", tables.id, with_bpf=True)
        self.check_lines(tables)

    def test_a_pipe_takes_lines_from_the_kernel_that_it_recorded_and_no_other(self):
        def has_lines(data):
            done = harness.perfplug("script", "-i", "-", "-F", "ip,sym,srcline", input=data, text=False)
            self.assertIn(b"_scramble", done.stdout)
            return b"filter.bpf.c:" in done.stdout

        with self.held() as tables:
            with open(self.path, "wb") as output:
                harness.record("-", *OPTIONS, self.loader, "run-id", tables.id, stdout=output, with_bpf=True)
            self.check_lines(tables)
            data, release = self.path.read_bytes(), platform.release().encode()
            tag = bytes.fromhex(tables.entry_in(harness.perfplug("bpf", "--live", tables.id, "--json"))["tag"])
            self.assertTrue(has_lines(data))
            self.assertFalse(has_lines(data.replace(release, b"0" * len(release))))
            self.assertFalse(has_lines(data.replace(tag, bytes(len(tag)))))  # as after a reboot
        self.assertFalse(has_lines(data))

    def test_live_by_id(self):
        with self.held() as tables:
            program = tables.entry_in(harness.perfplug("bpf", "--live", tables.id, "--annotate", NAME, "--json"))
            text = harness.perfplug("bpf", "--live", tables.id).stdout
        self.assertEqual((program["name"], program["type"], program["uid"]), (NAME, "socket_filter", os.getuid()))
        self.assertEqual([(int(function["address"], 16), function["size"]) for function in program["functions"]],
                         tables.functions)
        self.assertEqual({(line["line"], line["source"]) for line in program["lines"]},
                         {(number, source) for _, number, source in tables.lines if number})
        for function in program["functions"]:
            self.assertEqual(sum(len(row["bytes"]) // 2 for row in function["instructions"]), function["size"])
            self.assertNotIn("(bad)", [row["text"] for row in function["instructions"]])
        self.assertRegex(text, rf"{tables.functions[1][0]:x} +{tables.functions[1][1]} +scramble +filter.bpf.c:")

    def pinned(self, *command, status=0):
        """Runs a command in a BPF file system of its own, where the program is pinned as `it`."""
        harness.need("unshare")
        steps = 'mount -t bpf none "$0" && cd "$0" && "$1" pin "$2" it >/dev/null && shift 2 && exec "$@"'
        return harness.run("unshare", "--mount", "sh", "-c", steps, harness.scratch(), self.loader, self.program,
                           *command, status=status)

    def test_live_by_pinned_path(self):
        self.assertIn(f"{NAME} (id ", self.pinned(harness.PERFPLUG, "bpf", "--live", "it").stdout)
        self.assertIn("neither a BPF program nor a link",
                      self.pinned(harness.PERFPLUG, "bpf", "--live", "it-map", status=1).stderr)

    def test_a_refusal_names_the_capability(self):
        harness.need("setpriv")

        def without(capabilities):
            return "setpriv", f"--bounding-set={capabilities}", harness.PERFPLUG, "bpf", "--live"

        with self.held() as tables:
            self.assertIn("needs CAP_SYS_ADMIN", harness.run(*without("-sys_admin"), tables.id, status=1).stderr)
        self.assertIn("source lines need CAP_SYS_ADMIN", self.pinned(*without("-sys_admin"), "it").stderr)
        self.assertIn("CAP_BPF", self.pinned(*without("-sys_admin,-bpf"), "it", status=None).stderr)
