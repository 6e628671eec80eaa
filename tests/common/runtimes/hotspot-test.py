# SPDX-License-Identifier: MIT
"""`record` reads Java's frames from a JVM that was started with no flag for it."""
import collections
import functools
import re
import unittest

import harness
import runtime_programs
import services
from harness import DATA, perfplug, run, runtime, scratch
from services import follows, is_marked, share

SOURCE = DATA / "runtimes/Depot.java"
# Those that leave little to the compilers' threads and the collector's.
QUIET = "-Xmx16m", "-Xbatch", "-XX:-UsePerfData", "-XX:CompileCommand=quiet"
# Interpreted and compiled methods then call each other, through adapters.
MIXED = [f"-XX:CompileCommand={command}" for command in ("exclude,Depot::pack", "exclude,Depot::fold",
                                                         "dontinline,Depot::restock", "dontinline,Depot::stay")]
CALLS = {
    "Depot.work": {"Depot.shift"},
    "Depot.shift": {"Depot.ship"},
    "Depot.ship": {"Depot.pack", "Depot.restock", "Depot.load"},
    "Depot.pack": {"Depot$Box.weigh", "Depot$Crate.weigh", "Depot$Tube.weigh", "Depot$$Lambda.applyAsLong"},
    "Depot$Box.weigh": {"Depot.fold"},
    "Depot$Crate.weigh": {"Depot.nail"},
    "Depot$$Lambda.applyAsLong": {"Depot.lambda$static$0"},
    "Depot.lambda$static$0": {"Depot.stamp"},
    "Depot.load": {"Depot.count"},
}


def java(version):
    return "java" if version == "Debian's" else runtime(f"java{version}/bin/java")


@functools.cache
def classes():
    run(runtime("java8/bin/javac"), "-J-XX:TieredStopAtLevel=1", "-d", folder := scratch(), SOURCE)
    return folder


def depot(version, mode, *flags):
    return services.running(java(version), *QUIET, *flags, "-cp", classes(), "Depot", mode)


def recording(version, mode, *flags):
    with depot(version, mode, *flags) as service:
        return services.attach(service, "-F", 1999)


def in_java(path, program="Depot"):
    return collections.Counter({stack: count for stack, count in services.samples_of(path).items()
                                if any(name.startswith(program) for name in stack)})


def has_run(stack, *names):
    return ";" + ";".join(names) + ";" in ";" + ";".join(stack) + ";"


class Stacks(unittest.TestCase):
    def assert_whole(self, stacks, calls=CALLS, least=0.97):
        self.assertGreater(stacks.total(), 0)
        self.assertEqual([stack for stack in stacks if not is_marked(stack) and not follows(stack, calls)], [])
        self.assertGreater(share(stacks, lambda stack: "start_thread" in stack and not is_marked(stack)
                                 and not {"[unknown]", "Interpreter"} & set(stack)), least)

    def assert_often(self, stacks, *names):
        self.assertGreater(share(stacks, lambda stack: has_run(stack, *names)), 0.01, stacks.most_common(5))

    def assert_lines(self, text):
        """Each caller's line is one whose comment names the callee."""
        lines_of = collections.defaultdict(set)
        for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
            for callee in line.partition("// calls ")[2].split():
                lines_of[callee].add(number)
        calls = re.findall(r"(?=\s(Depot\S+).*\n +Depot\.java:\d+.*\n.*\sDepot\S+.*\n +Depot\.java:(\d+))", text)
        seen = {(callee, int(line)) for callee, line in calls if callee in lines_of and callee != "Depot.work"}
        self.assertGreaterEqual(len(seen), 4)
        self.assertEqual({(callee, line) for callee, line in seen if line not in lines_of[callee]}, set())

    def assert_depot(self, version, *flags):
        """Its outer frames were deoptimised, and its inner ones are of all kinds."""
        self.assert_whole(stacks := in_java(path := recording(version, "deoptimised", *MIXED, *flags)))
        outer = "Depot.main", "Depot.open", "Depot.audit", "Depot.stay", "Depot.work"
        self.assertGreater(share(stacks, lambda stack: has_run(stack, *outer)), 0.97)
        self.assert_often(stacks, "Depot.shift", "Depot.ship", "Depot.load", "Depot.count")
        self.assert_often(stacks, "Depot.shift", "Depot.ship", "Depot.pack")
        self.assertTrue(any("Depot.restock" in stack and "arraycopy" in stack[-1] for stack in stacks))
        self.assert_lines(text := perfplug("script", "-i", path, "-F", "ip,sym,srcline").stdout)
        self.assertRegex(text, r"Depot\.audit\s+(Depot\.java:\d+ )?\(inlined\)")

    def test_the_oldest(self):
        self.assert_depot(8)

    def test_debian_s_with_frame_pointers(self):
        self.assert_depot("Debian's", "-XX:+PreserveFramePointer")

    def test_the_newest(self):
        self.assert_depot(25)

    def test_a_resumed_virtual_thread_has_a_marked_gap_and_then_its_carrier(self):
        stacks = in_java(recording(25, "yielding"))
        carrier = "java.lang.VirtualThread.runContinuation", "jdk.internal.vm.Continuation.run"
        self.assertGreater(share(stacks, lambda stack: has_run(stack, *carrier) and "start_thread" in stack), 0.97)
        self.assertEqual([stack for stack in stacks
                          if "java.lang.VirtualThread.run" not in stack and not is_marked(stack)], [])
        self.assert_often(stacks, "Depot.shift", "Depot.ship")

    def test_a_class_does_not_get_the_name_of_one_that_had_its_memory(self):
        with depot("Debian's", "unloading", "-XX:+UseSerialGC") as service:
            stacks = services.samples_of(services.attach(service, "-F", 499, least=400))
        pairs = collections.Counter()
        for stack, count in stacks.items():
            if match := re.search(r"Depot\.hire(\w+);.*;Depot\$(\w+)\.run", ";".join(stack)):
                pairs[match[1], match[2]] += count
        self.assertEqual({callee for _, callee in pairs}, {"Early", "Later"})
        self.assertGreater(pairs["Early", "Early"] + pairs["Later", "Later"], 0.8 * pairs.total())

    def test_a_launched_program_through_jni_without_privileges(self):
        folder, library = runtime_programs.java_classes()
        path = scratch() / "perf.data"
        for seconds in 1, 4, 16, 64:  # a recorder that is starved for that long reads nothing
            run(*harness.WITHOUT_PRIVILEGES, harness.PERFPLUG, "record", "-N", "-F", 499, "-o", path,
                "java", "-Xmx16m", "-cp", folder, "Shop", seconds, library)
            stacks = in_java(path, "Shop")
            if stacks.total() >= 200:
                break
        calls = collections.defaultdict(set)
        for caller, callee in re.findall(r"^(\w+) (\w+)", (DATA / "runtimes/edges.txt").read_text(), re.M):
            calls[f"Shop.{caller}"].add(f"Shop.{callee}")
        self.assert_whole(stacks, calls, least=0.5)  # the last samples are read too late
        self.assertNotIn(".map", harness.perfplug("folded", "-i", path).stderr)
        self.assertTrue(any(has_run(stack, "Shop.sort_all", "Shop.sortNumbers", "Java_Shop_sortNumbers")
                            and has_run(stack, "call_stub", "Shop.compare") for stack in stacks))
