# SPDX-License-Identifier: MIT
"""Judges whole stacks by a known call graph, above all that of tests/data/server."""
import collections
import dataclasses
import functools
import itertools
import lzma
import re
import unittest

from harness import BUILD, DATA, folded_stacks, need, run, scratch

MARKERS = {"[missing]", "[truncated]"}
GAP = ...


@dataclasses.dataclass
class Graph:
    top: str
    edges: dict  # {(caller, callee): the depth of a recursion, or None}

    @property
    def functions(self):
        return {name for edge in self.edges for name in edge}

    def allows(self, path):
        """Whether calls can lead down `path` from the top. None in it is any one function, ours or not, and GAP any."""
        states = {(None, 0)}  # the function, and how deep in its recursion
        for name in path:
            after = {state for caller, depth in states for state in self.callees(caller, depth)
                     if name in (None, GAP, state[0])}
            while name is GAP and not after <= states:
                states |= after
                after = {state for caller, depth in states for state in self.callees(caller, depth)}
            states = after | states if name in (None, GAP) else after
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
    # The dynamic linker binds an import at its first call.
    path = list(itertools.takewhile(lambda name: not name.startswith("_dl_runtime_resolve"), frames[start:]))
    # Only with a C library does main() call it to install its handler.
    if all(re.fullmatch(r"(\w*(bsd_|\bs?)signal|\w*sigaction)(@plt)?", name) for name in path[1:]):
        del path[1:]
    # The graph lists neither the C library's part of a system call nor a signal's trampoline.
    if "system_call" in path:
        after = path.index("system_call") + 1
        if path[after:after + 1] in (["syscall"], ["syscall@plt"]):
            del path[after]
        if path[after:] and path.pop(after) not in TRAMPOLINE:
            return False
    return bool(START.fullmatch(";".join(frames[:start]))) and GRAPH.allows(path)


def has_no_false_frame(frames):
    """Whether a marked stack is true, if its markers and foreign names stand for any frames."""
    return GRAPH.allows([name if name in FUNCTIONS else GAP for name in frames])


def leaves_by_perf(*arguments):
    """The function of each sample in the order of time, as stock perf names it. The kernel's have no name."""
    need("perf")
    text = run("perf", "script", "--force", "-G", "--no-inline", "-F", "ip,sym,dso", *arguments).stdout
    return ["" if binary.startswith("[kernel") else name for name, binary in re.findall(r"(?m)^ *\w+ (.*) \((.*)\)$", text)]


def sort_stacks(folded, leaves, function_of, verdict_of):
    """{verdict: {stack: samples}}, with each of the samples whose `leaves` perf has named.

    Any start of a true stack is a path of the graph too, so a stack is also "wrong" if perf has no sample left with
    its leaf. Samples that `folded` lacks are "lost". `function_of` gives a frame's name in the graph, or None.
    """
    verdicts = collections.defaultdict(collections.Counter)
    left, stacks = collections.Counter(map(function_of, leaves)), folded_stacks(folded)
    for stack, samples in stacks.items():
        frames, unmatched = stack.split(";")[1:] or ["[unknown]"], samples
        for leaf in function_of(frames[-1]), None:  # we name some that perf can't
            matched = min(unmatched, left[leaf])
            left[leaf] -= matched
            unmatched -= matched
        verdicts[verdict_of(frames)][stack] += samples - unmatched
        verdicts["wrong"][stack] += unmatched
    verdicts["lost"][""] = len(leaves) - sum(stacks.values())
    return collections.defaultdict(collections.Counter, {verdict: +each for verdict, each in verdicts.items()})


def verdict_of(frames):
    frames = user_frames(frames)
    if FUNCTIONS.isdisjoint(frames):
        return "foreign"
    if MARKERS & set(frames):
        return "marked" if has_no_false_frame(frames) else "wrong"
    return "right" if is_true(frames) else "wrong"


def judge(folded, *arguments):
    """{"right", "marked", "wrong", "foreign" or "lost": {stack: samples}}, for the recording that `arguments` name.

    A foreign stack holds no function of the server. They are left out only up to the number of samples that perf finds
    before the server's first and after its last, while the process starts and ends.
    Kernel frames must be those of a stored recording, or be marked as by `folded --mark kernel`.
    """
    leaves = leaves_by_perf(*arguments)
    verdicts = sort_stacks(folded, leaves, lambda name: name if name in FUNCTIONS else None, verdict_of)
    inside = [index for index, leaf in enumerate(leaves) if leaf in FUNCTIONS]
    assert inside, "perf finds no sample in the server"
    outside = inside[0] + len(leaves) - 1 - inside[-1]
    verdicts["foreign"] = collections.Counter(list(verdicts["foreign"].elements())[outside:])
    return verdicts


def total(verdicts):
    return sum(stacks.total() for stacks in verdicts.values())


def percent_right(verdicts):
    return 100 * verdicts["right"].total() / total(verdicts)


def in_user_mode(verdicts):
    """How many samples the kernel takes depends on the machine's load, and more of those are under a signal."""
    return {verdict: collections.Counter({stack: samples for stack, samples in stacks.items() if not stack.endswith("_[k]")})
            for verdict, stacks in verdicts.items()}


def wrong_outside_vdso(verdicts):
    """The stored recordings lack their vDSO, so a chain that starts in its signal trampoline stays as it was."""
    return [stack for stack in verdicts["wrong"] if user_frames(stack.split(";"))[-1] != "[unknown]"]
