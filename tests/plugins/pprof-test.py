# SPDX-License-Identifier: MIT
"""`pprof`, as read by pprof's own library and tool."""
import collections
import gzip
import json
import os
import pathlib
import re
import unittest

import harness
import hot_program
import perf_data
from code_samples import recording_in, saved, symbols
from scene import KERNEL, Code, Scene, Stack, two_events
from wall_time import ASLEEP, RUNNABLE, RUNNING, WallRecording

GOPATH = pathlib.Path("/usr/share/gocode")
BUILD_ID = "0123456789abcdef0123456789abcdef01234567"
PROGRAM = """\
#include <time.h>
static volatile unsigned sink;
static inline __attribute__((always_inline)) void step(void) { for (int i = 0; i < 99999; ++i) sink += i; }
__attribute__((noinline)) void work(void) { while (clock() < CLOCKS_PER_SEC / 10) step(); }
int main(void) { work(); return 0; }
"""


def setUpModule():
    global dumper, pprof_tool
    harness.need_plugin("pprof")
    if not (GOPATH / "src/github.com/google/pprof").exists():
        raise AssertionError("golang-github-google-pprof-dev is missing; run scripts/install-packages")
    dumper, pprof_tool = harness.scratch() / "dump", harness.scratch() / "pprof"
    # Unlike `go tool pprof`, the tool of its own finds binaries by build id.
    for program, source in ((dumper, harness.SOURCE / "tests/plugins/pprof-dump.go"), (pprof_tool, "github.com/google/pprof")):
        harness.run("go", "build", "-o", program, source,
                    env={"GO111MODULE": "off", "GOPATH": GOPATH, "GOFLAGS": "", "GOPROXY": "off"})


def read(done):
    return json.loads(harness.run(dumper, input=done.stdout, text=False).stdout)


def lines_of(sample):
    """From the root to the leaf. A location without a function has None."""
    return [line for location in sample["Location"] for line in location["Line"] or [None]][::-1]


def fold(profile, column=0):
    stacks = collections.Counter()
    for sample in profile["Sample"]:
        names = [line["Function"]["Name"] if line else "[unknown]" for line in lines_of(sample)]
        stacks[";".join(sample["Label"]["comm"] + names)] += sample["Value"][column]
    return dict(+stacks)


class Stripped(unittest.TestCase):
    def test_each_function_that_cfi_delimits_is_one(self):
        program = harness.build(harness.scratch() / "app", hot_program.SOURCE)
        starts, path = symbols(program), recording_in(program, ("hash", "main"))
        harness.run("strip", program)
        profile = read(harness.perfplug("pprof", "--no-plugin", "callchain", "-i", path, text=False))
        self.assertLessEqual({f"[app+{starts[name][0]:#x}]" for name in ("hash", "main")},
                             {line["Function"]["Name"] for sample in profile["Sample"] for line in lines_of(sample) if line})


class WallTime(unittest.TestCase):
    def test_the_type_is_wall_and_the_state_a_label(self):
        made = WallRecording()
        made.span(7, RUNNING, "main", 0, 1)
        made.span(7, RUNNABLE, "main", 1, 3)
        made.span(7, ASLEEP, "main libc:read", 3, 6, waker=(7, "main libc:write"))
        made.span(7, ASLEEP, "main libc:accept", 6, 10)
        profile = read(made.run("pprof", text=False))
        self.assertEqual((profile["SampleType"], profile["DurationNanos"]), ([{"Type": "wall", "Unit": "nanoseconds"}], 10**10))
        self.assertEqual([(sample["Label"]["state"], sample["Label"].get("wait"), sample["Value"]) for sample in profile["Sample"]], [
            (["running"], None, [1e9]), (["runnable"], None, [2e9]), (["asleep"], ["read"], [3e9]), (["idle"], ["poll"], [4e9])])
        self.assertEqual(fold(read(made.run("pprof", "--no-idle", "--wakers", text=False))), {
            "app;main": 1e9, "app;main;[waiting for a CPU]": 2e9, "app;main;read;[read];[woken by app];main;write": 3e9})


class Staged(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene(main=Code("main"), middle=Code("middle"), unnamed=Code(None, "/lib/libz.so.1"),
                          leaf=Code("leaf", verdict="MENDED", reason="FRAMELESS", hidden_caller="middle"),
                          cut=Code(b"cut\xff\x1b", verdict="MARKED", reason="NO_FRAME_POINTER"),
                          fault=Code("fault", KERNEL))
        cls.data = cls.scene.record([Stack("main unnamed", 2), Stack("main leaf", 3, comm="pool", tid=8),
                                     Stack("main cut", 1, period=2**40), Stack("main fault", 4, 5, event=1)],
                                    *two_events())

    def pprof(self, *arguments, **options):
        return self.scene.perfplug("pprof", "-i", self.data, *arguments, text=False, **options)

    def test_each_event_has_a_sample_type_and_the_stacks_of_folded(self):
        profile = read(self.pprof())
        self.assertEqual(profile["SampleType"], [{"Type": "cpu", "Unit": "nanoseconds"},
                                                 {"Type": "page-faults", "Unit": "count"}])
        self.assertEqual(profile["DefaultSampleType"], "cpu")
        self.assertEqual(fold(profile), {"app;main;[unknown]": 2000, "pool;main;middle;leaf": 3000,
                                         "app;[truncated];cut\\xff\\x1b": 2**40})
        for column, event in enumerate(("cpu-clock", "page-faults")):
            folded = self.scene.perfplug("folded", "-i", self.data, "-e", event).stdout
            self.assertEqual(fold(profile, column), harness.folded_stacks(folded))

    def test_no_type_has_a_colon_or_a_twin(self):
        events = [perf_data.Event(name, perf_data.USUAL | perf_data.IDENTIFIER, type=kind)
                  for name, kind in (("cpu-clock:u", 1), ("cpu-clock:k", 1), ("cycles:P", 0), ("a:b", 4))]
        data = self.scene.record([Stack("main", event=index) for index in range(4)], *events)
        profile = read(self.scene.perfplug("pprof", "-i", data, text=False))
        self.assertEqual([kind["Type"] for kind in profile["SampleType"]], ["cpu", "cpu-clock_k", "cycles", "a_b"])

    def test_the_start_is_by_the_recorded_clocks_or_else_the_files_time(self):
        made = perf_data.Recording()
        for second in 50, 53:
            made.sample(7, [perf_data.USER, 0x1000], time=second * 10**9)
        path = saved(made)
        os.utime(path, (1000, 1000))
        self.assertEqual(read(harness.perfplug("pprof", "-i", path, text=False))["TimeNanos"], 997 * 10**9)
        made.features[perf_data.FEATURE_CLOCK_DATA] = made.pack("IIQQ", 1, 1, 7000 * 10**9, 40 * 10**9)
        self.assertEqual(read(harness.perfplug("pprof", "-i", saved(made), text=False))["TimeNanos"], 7010 * 10**9)

    def test_weight_of_samples(self):
        profile = read(self.pprof("--weight", "samples"))
        self.assertEqual(profile["SampleType"][0]["Unit"], "count")
        self.assertEqual(sum(fold(profile).values()), 6)

    def test_labels_and_duration(self):
        profile = read(self.pprof())
        sample = profile["Sample"][1]
        self.assertEqual(sample["Label"], {"comm": ["pool"], "verdict": ["mended"]})
        self.assertEqual(sample["NumLabel"], {"pid": [7], "tid": [8]})
        self.assertEqual(profile["DurationNanos"], 3000)

    def test_locations_lie_in_their_mappings(self):
        profile = read(self.pprof())
        self.assertEqual({mapping["File"]: mapping["HasFunctions"] for mapping in profile["Mapping"]},
                         {"/bin/app": True, "/lib/libz.so.1": False, KERNEL + "_text": True})
        for location in profile["Location"]:
            if mapping := location["Mapping"]:
                self.assertIn(location["Address"], range(mapping["Start"], mapping["Limit"]))

    def test_file_is_gzipped_and_the_same_each_time(self):
        path = harness.scratch() / "profile.pb.gz"
        self.pprof("-o", path)
        self.assertIn(b"page-faults", gzip.decompress(path.read_bytes()))
        self.assertEqual(path.read_bytes(), self.pprof().stdout)

    def test_many_batches(self):
        stacks = [Stack(" ".join("main" if bit == "1" else "middle" for bit in f"{number:b}"))
                  for number in range(1, 8000)]
        path = harness.scratch() / "profile.pb.gz"
        self.scene.perfplug("pprof", "-i", self.scene.record(stacks), "--weight", "samples", "-o", path)
        self.assertIn("of 7999 total", harness.run("go", "tool", "pprof", "-top", path).stdout)

    def test_refusals(self):
        self.assertIn(b"-o profile.pb.gz", self.pprof(stdout=harness.terminal(self), status=2).stderr)
        self.assertIn(b"no samples", self.pprof("--comms", "absent", status=1).stderr)


class Kernel(unittest.TestCase):
    LINKED_AT, SHIFT, SIZE = 0xFFFFFFFF81000000, 0x2E00000, 0x1000000

    def profile(self, address, *images):
        recording = perf_data.Recording()
        recording.build_id(KERNEL, BUILD_ID, mode=perf_data.MODE_KERNEL)
        for image in images:
            recording.kernel_mmap(*image)
        recording.sample(7, [perf_data.KERNEL, address])
        return harness.perfplug("pprof", "-i", saved(recording), "--symfs", harness.scratch(), text=False)

    def mapping(self, *arguments):
        return [read(self.profile(*arguments))["Mapping"][0][key] for key in ("File", "Start", "Limit", "Offset")]

    def test_pprof_names_a_moved_kernels_functions_from_vmlinux(self):
        folder = harness.scratch() / BUILD_ID
        folder.mkdir()
        (folder / "kernel.s").write_text("".join(
            f".globl {name}\n.type {name}, %function\n{name}: .skip 0x3000\n.size {name}, 0x3000\n"
            for name in ("_text", "schedule", "do_fault")))
        vmlinux = harness.build(folder / "vmlinux", folder / "kernel.s", "-nostdlib", "-static",
                                f"-Wl,-N,-e,_text,-Ttext={self.LINKED_AT:#x},--build-id=0x{BUILD_ID}")
        done = self.profile(symbols(vmlinux)["do_fault"][0] + self.SHIFT + 8, (self.LINKED_AT + self.SHIFT, self.SIZE))
        (folder.parent / "profile.pb.gz").write_bytes(done.stdout)
        top = harness.run(pprof_tool, "-top", folder.parent / "profile.pb.gz", env={"PPROF_BINARY_PATH": folder.parent})
        self.assertRegex(top.stdout, r"100% +do_fault")

    def test_mappings_are_as_recorded(self):
        start, module = self.LINKED_AT + 0x198, 0xFFFFFFFFC0100000
        for name in (KERNEL + "_text", KERNEL + "_stext"):
            self.assertEqual(self.mapping(start + 0x5000, (start, self.SIZE, name)),
                             [name, start, start + self.SIZE, start])
        self.assertEqual(self.mapping(module + 0x5000, (module, 0x8000, "/lib/modules/xfs.ko", 0)),
                         ["/lib/modules/xfs.ko", module, module + 0x8000, 0])


class Recorded(unittest.TestCase):
    def check(self, call_graph, *link_flags):
        folder = harness.scratch()
        (folder / "spin.c").write_text(PROGRAM)
        program = harness.build(folder / "spin", folder / "spin.c", f"-Wl,--build-id=0x{BUILD_ID}", *link_flags)
        data = harness.record(folder / "perf.data", "-N", "-F", "999", "--call-graph", call_graph, program,
                              event="cpu-clock:u")
        done = harness.perfplug("pprof", "-i", data, text=False)
        profile = read(done)
        self.assertEqual(fold(profile), harness.folded_stacks(harness.perfplug("folded", "-i", data).stdout))
        periods = harness.run("perf", "script", "-i", data, "-F", "period").stdout
        self.assertEqual(sum(fold(profile).values()), sum(map(int, periods.split())))
        self.assertEqual([profile["Mapping"][0][key] for key in ("File", "BuildID")], [str(program), BUILD_ID])

        hottest = lines_of(max(profile["Sample"], key=lambda sample: sample["Value"]))
        self.assertEqual([(line["Function"]["Name"], line["Line"]) for line in hottest[-3:]],
                         [("main", 5), ("work", 4), ("step", 3)])
        self.assertEqual(hottest[-1]["Function"]["Filename"], str(folder / "spin.c"))

        # pprof finds the same functions by itself only if the addresses and mappings are right.
        (folder / "profile.pb.gz").write_bytes(done.stdout)
        traces = harness.run("go", "tool", "pprof", "-symbolize=force", "-traces", folder / "profile.pb.gz")
        self.assertNotIn("failed for spin", traces.stderr)
        self.assertRegex(re.sub(r"\s+", " ", traces.stdout), r"work main")

    def test_frame_pointers_in_a_fixed_executable(self):
        self.check("fp", "-no-pie")

    def test_dwarf(self):
        harness.need_plugin("unwind")
        self.check("dwarf")
