# SPDX-License-Identifier: MIT
"""Judges whole stacks by a known call graph, above all that of tests/data/server."""
import collections
import dataclasses
import functools
import lzma
import re
import unittest

from harness import BUILD, DATA, folded_stacks, scratch

MARKERS = {"[missing]", "[truncated]"}


@dataclasses.dataclass
class Graph:
    top: str
    edges: dict  # {(caller, callee): the depth of a recursion, or None}

    @property
    def functions(self):
        return {name for edge in self.edges for name in edge}

    def allows(self, path):
        """Whether calls can lead down `path` from the top. None in it is any one function, ours or not."""
        states = {(None, 0)}  # the function, and how deep in its recursion
        for name in path:
            after = {state for caller, depth in states for state in self.callees(caller, depth)
                     if name in (None, state[0])}
            states = after | states if name is None else after
        return bool(states)

    def callees(self, caller, depth):
        if caller is None:
            return [(self.top, 1)]
        if depth < (self.edges.get((caller, caller)) or 0):
            return [(caller, depth + 1)]
        return [(callee, 1) for first, callee in self.edges if first == caller != callee]


def read_graph(path, top):
    lines = [line.partition("#")[0].split() for line in path.read_text().splitlines()]
    return Graph(top, {(words[0], words[1]): int(words[2]) if words[2:] else None for words in lines if words})


# The release tarball has no programs, so `make check` builds them in a copy of the folder.
SERVER = DATA / "server" if (DATA / "server/ppc64le/opt").exists() else BUILD / "tests/server"
GRAPH = read_graph(SERVER / "edges.txt", "main")
FUNCTIONS = GRAPH.functions
# The stored programs have no C library. glibc's start-up code has no frames, so -g shows only the last of it.
START = re.compile(r"_start|(_start;__libc_start_main[^;]*;)?(__libc_start_call_main|\[unknown\])")
TRAMPOLINE = {"[unknown]", "__restore_rt", "__kernel_rt_sigreturn", "__kernel_start_sigtramp_rt64"}


def program(arch):
    path = SERVER / arch / "opt/demo/server"
    if not path.exists():
        raise unittest.SkipTest(f"the recorded program for {arch} could not be rebuilt")
    return path


@functools.cache
def recording(arch, name="perf.data"):
    """The arguments that read one of the stored recordings."""
    program(arch)
    data = scratch() / name
    data.write_bytes(lzma.decompress((SERVER / arch / f"{name}.xz").read_bytes()))
    return "-i", data, "--symfs", SERVER / arch, "--kallsyms", SERVER / arch / "kallsyms"


@functools.cache
def stored_kernel_names():
    return {line.split()[2] for path in SERVER.glob("*/kallsyms") for line in path.read_text().splitlines()}


def user_frames(frames):
    def is_kernels(name):
        return name.endswith("_[k]") or (name in stored_kernel_names() and name not in FUNCTIONS | {"_start"})

    while frames and is_kernels(frames[-1]):
        frames = frames[:-1]
    return frames


def is_true(frames):
    start = frames.index("main") if "main" in frames else 0
    path = frames[start:]
    # The graph lists neither the C library's part of a system call nor a signal's trampoline.
    if "system_call" in path:
        after = path.index("system_call") + 1
        if path[after:] and path[after].startswith("_dl_runtime_resolve"):  # it binds syscall() at the first call
            del path[after:]
        if path[after:after + 1] in (["syscall"], ["syscall@plt"]):
            del path[after]
        if path[after:] and path.pop(after) not in TRAMPOLINE:
            return False
    return bool(START.fullmatch(";".join(frames[:start]))) and GRAPH.allows(path)


def judge(folded):
    """{"right", "marked" or "wrong": {stack: samples}}, of the stacks that hold a function of the server.

    Kernel frames must be those of a stored recording, or be marked as by `folded --mark kernel`.
    """
    verdicts = collections.defaultdict(collections.Counter)
    for stack, samples in folded_stacks(folded).items():
        frames = user_frames(stack.split(";")[1:])
        # Without the vDSO's file, a sample in its signal trampoline can't be checked.
        if FUNCTIONS & set(frames) and frames[-1] != "[unknown]":
            verdict = "marked" if MARKERS & set(frames) else "right" if is_true(frames) else "wrong"
            verdicts[verdict][stack] += samples
    return verdicts


def percent_right(verdicts):
    return 100 * verdicts["right"].total() / sum(stacks.total() for stacks in verdicts.values())
