# SPDX-License-Identifier: MIT
"""Builds and records the programs of tests/data/runtimes, and judges their stacks by edges.txt."""
import dataclasses
import functools
import json
import pathlib
import re
import shutil

import call_graph
from harness import DATA, RUNTIMES, build, folded_stacks, need, perfplug, record, run, scratch

PROGRAMS = DATA / "runtimes"
GRAPH = call_graph.read_graph(PROGRAMS / "edges.txt", "worker")
# scripts/install-runtimes fills this with what Debian 12 lacks.
NEW_GO, NEW_PYTHON = RUNTIMES / "bin/go", RUNTIMES / "bin/python3"

SECONDS = "SECONDS"  # in a command, where it is not the last word
FRAME_POINTERS = "-g",
DUMPS = "--call-graph", "dwarf,32768"
C_ROOT = r"_start|__libc_start_call_main|__libc_start_main\w*|start_thread|_*clone3?|_dl_start_user|\[java\]|\[libc.so.6\]"


@dataclasses.dataclass
class Program:
    command: tuple
    own_name: str  # matches the frames of edges.txt, with the function as its group
    root: str = C_ROOT
    unnamed: str = "$^"  # a frame that may stand for any one function
    # What may follow a function that calls nothing but those of edges.txt; None if anything may.
    interruption: str | None = None


def go(compiler="go", *flags):
    need(compiler, "gcc")
    folder = scratch()
    shutil.copy(PROGRAMS / "shop.go", folder)
    run(compiler, "build", *flags, "-o", "shop", "shop.go", cwd=folder, env={"CGO_ENABLED": 1, "CC": "gcc"})
    return Program((folder / "shop",), r"main\.(\w+)", C_ROOT + r"|runtime\.(goexit|mstart|rt0_go|mcall)(\.abi0)?",
                   interruption=r"runtime\.(asyncPreempt|morestack|sigreturn).*|__restore_rt|\[libc.so.6\]")


@functools.cache
def java_classes():
    need("javac", "java")
    folder = scratch()
    run("javac", "-d", folder, PROGRAMS / "Shop.java")
    return folder, build(folder / "libshop.so", "-shared", "-fPIC", PROGRAMS / "shop-jni.c")


def java(*flags):
    return Program(("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:-Inline", "-Xmx64m",
                    *flags, "-cp", java_classes()[0], "Shop", SECONDS, java_classes()[1]),
                   r"\w+ Shop\.(\w+)\(.*", unnamed="Interpreter")


def node(*flags):
    need("node")
    return Program(("node", "--no-turbo-inlining", "--interpreted-frames-native-stack", *flags,
                    PROGRAMS / "shop.js"), r"\w+:[~^+*]?'?(\w+) .*shop\.js.*")


def python(*flags):
    need(NEW_PYTHON)
    return Program((NEW_PYTHON, *flags, PROGRAMS / "shop.py"), r"py::(\w+):.*shop\.py")


def rust(*flags):
    # Debian's, since rustup's looks for its toolchain in the home that the tests hide.
    need("/usr/bin/rustc")
    program = scratch() / "shop"
    run("/usr/bin/rustc", "-O", *flags, "-o", program, PROGRAMS / "shop.rs")
    return Program((program,), r"shop::(\w+)(?:::h\w+)?", interruption="$^")


def recorded(program, call_graph_options, seconds=1.5, injects=False):
    """The path of a recording. Its perf maps stay in /tmp until forget_maps()."""
    folder = scratch()
    words = program.command if SECONDS in program.command else (*program.command, SECONDS)
    data = record(folder / "perf.data", "-N", "-k", "mono", "-F", "499" if call_graph_options == DUMPS else "1999",
                  *call_graph_options, *(seconds if word == SECONDS else word for word in words),
                  event="cpu-clock:u", cwd=folder)
    if not injects:
        return data
    run("perf", "inject", "--jit", "-i", data, "-o", folder / "jitted.data", cwd=folder)
    return folder / "jitted.data"


def forget_maps(data):
    for pid in set(perfplug("script", "-i", data, "-G", "-F", "pid").stdout.split()):
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def function_of(program, frame):
    """Its name in edges.txt, or None."""
    match = re.fullmatch(program.own_name, frame)
    return match[1] if match and match[1] in GRAPH.functions else None


def is_right(program, frames):
    """Whether a stack starts at a root, and has all the program's functions that lead to its last."""
    if not re.fullmatch(program.root, frames[0]):
        return False
    path, last = [], None
    for index, frame in enumerate(frames):
        if name := function_of(program, frame):
            path.append(name)
            last = index
        elif re.fullmatch(program.unnamed, frame):
            path.append(None)
    if last is None:
        return True
    follows = frames[last + 1:last + 2]
    calls_others = path[-1] in ("worker", "store", "sort_all") or program.interruption is None
    return GRAPH.allows(path) and (calls_others or not follows or bool(re.fullmatch(program.interruption, follows[0])))


def verdict_of(program, frames):
    if not call_graph.MARKERS & set(frames):
        return "right" if is_right(program, frames) else "wrong"
    path = [step for frame in frames if (name := function_of(program, frame)) for step in (call_graph.GAP, name)]
    return "marked" if GRAPH.allows(path) else "wrong"


def judge(program, folded, data):
    """{"right", "marked", "wrong" or "lost": {stack: samples}}"""
    return call_graph.sort_stacks(folded, call_graph.leaves_by_perf("-i", data), functools.partial(function_of, program),
                                  functools.partial(verdict_of, program))


@dataclasses.dataclass
class Score:
    stacks: dict  # from judge()
    health: dict
    in_program: int  # samples with a function of edges.txt

    def percent(self, verdict):
        return 100 * self.stacks[verdict].total() / call_graph.total(self.stacks)

    @property
    def trusted(self):
        return 100 * (self.health["whole"] + self.health["mended"]) / call_graph.total(self.stacks)


def folded_of(data, *arguments):
    return perfplug("folded", "-i", data, "--no-inline", "--name-binaries", "--weight", "samples", *arguments).stdout


def score(program, data, *arguments):
    folded = folded_of(data, *arguments)
    in_program = sum(samples for stack, samples in folded_stacks(folded).items()
                     if any(re.fullmatch(program.own_name, frame) for frame in stack.split(";")[1:]))
    health = json.loads(perfplug("health", "-i", data, "--json", *arguments).stdout)
    return Score(judge(program, folded, data), health, in_program)


# Each is a name, what makes the program, how it is recorded, and whether `perf inject --jit` follows.
SETUPS = [
    ("Go, Debian's", go, FRAME_POINTERS, False),
    ("Go, Debian's", go, DUMPS, False),
    ("Go, current", lambda: go(NEW_GO), FRAME_POINTERS, False),
    ("Go, current", lambda: go(NEW_GO), DUMPS, False),
    ("Go, current, stripped PIE", lambda: go(NEW_GO, "-buildmode=pie", "-ldflags=-s -w"), FRAME_POINTERS, False),
    ("Java, -XX:+PreserveFramePointer", lambda: java("-XX:+PreserveFramePointer"), FRAME_POINTERS, False),
    ("Java, -XX:+PreserveFramePointer", lambda: java("-XX:+PreserveFramePointer"), DUMPS, False),
    ("Java", java, FRAME_POINTERS, False),
    ("Node.js, --perf-basic-prof", lambda: node("--perf-basic-prof"), FRAME_POINTERS, False),
    ("Node.js, --perf-basic-prof", lambda: node("--perf-basic-prof"), DUMPS, False),
    ("Node.js, --perf-prof", lambda: node("--perf-prof"), FRAME_POINTERS, True),
    ("Python, -X perf", lambda: python("-X", "perf"), DUMPS, False),
    ("Python, -X perf", lambda: python("-X", "perf"), FRAME_POINTERS, False),
    ("Rust", rust, DUMPS, False),
    ("Rust", rust, FRAME_POINTERS, False),
    ("Rust, -C force-frame-pointers=yes", lambda: rust("-C", "force-frame-pointers=yes"), FRAME_POINTERS, False),
]
