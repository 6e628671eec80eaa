# SPDX-License-Identifier: MIT
"""Judges folded stacks by the known call graph of tests/data/server."""
import collections
import functools
import lzma

from harness import DATA, folded_stacks, scratch

SERVER = DATA / "server"
_LINES = [line.partition("#")[0].split() for line in (SERVER / "edges.txt").read_text().splitlines()]
EDGES = {(words[0], words[1]): int(words[2]) if words[2:] else None for words in _LINES if words}
FUNCTIONS = {name for edge in EDGES for name in edge}
MARKERS = {"[missing]", "[truncated]"}


@functools.cache
def recording(arch, name="perf.data"):
    """The arguments that read one of the stored recordings."""
    data = scratch() / name
    data.write_bytes(lzma.decompress((SERVER / arch / f"{name}.xz").read_bytes()))
    return "-i", data, "--symfs", SERVER / arch, "--kallsyms", SERVER / arch / "kallsyms"


def is_true(path):
    depth = path.count("render_node")
    wanted = EDGES["render_node", "render_node"]
    is_deep_enough = depth <= wanted if path[-1] == "render_node" else depth in (0, wanted)
    return path[0] == "main" and is_deep_enough and all(edge in EDGES for edge in zip(path, path[1:]))


def judge(folded):
    """{"right", "marked" or "wrong": {stack: samples}}. Frames of other code are passed over."""
    verdicts = collections.defaultdict(collections.Counter)
    for stack, samples in folded_stacks(folded).items():
        frames = stack.split(";")[1:]
        path = [name for name in frames if name in FUNCTIONS]
        # Without the vDSO's file, a sample in its signal trampoline can't be checked.
        if path and frames[len(frames) - frames[::-1].index(path[-1]):][:1] != ["[unknown]"]:
            verdict = "marked" if MARKERS & set(frames) else "right" if is_true(path) else "wrong"
            verdicts[verdict][stack] += samples
    return verdicts


def percent_right(verdicts):
    return 100 * verdicts["right"].total() / sum(stacks.total() for stacks in verdicts.values())
