# SPDX-License-Identifier: MIT
"""JavaScript's stacks from tsc, against those of node's own --cpu-prof in the same run."""
import collections
import json
import os
import re
import shutil

from measure import FOLDER, HERE, Row, case, need_peer, output_of, perfplug
from record_cases import RECORD, RECORDING

NODE = os.environ.get("NODE", "node")
# The peer leaves these without a stack.
COLLECTOR = re.compile("v8::internal::Heap::(CollectGarbage|CollectAllGarbage)")


def peers_stacks(path):
    """{names, the leaf first: samples}, of those in JavaScript."""
    profile = json.loads(path.read_text())
    nodes = {node["id"]: node for node in profile["nodes"]}
    parents = {child: node["id"] for node in profile["nodes"] for child in node.get("children", ())}
    stacks = collections.Counter()
    for at, count in collections.Counter(profile["samples"]).items():
        names = []
        while at in parents:
            if (frame := nodes[at]["callFrame"])["url"]:
                names.append(frame["functionName"].split(".")[-1] or f"(anonymous:{frame['lineNumber'] + 1})")
            at = parents[at]
        if names:
            stacks[tuple(names)] += count
    return stacks


def our_stacks(known):
    """The same, and the share of all samples that are whole and named."""
    stacks, whole, total = collections.Counter(), 0, 0
    for line in output_of(*perfplug("folded", "--weight", "samples", "-i", RECORDING)).splitlines():
        stack, count = line.rsplit(" ", 1)
        if stack.endswith("[unsampled]"):
            continue
        frames = stack.split(";")[:0:-1]
        total += int(count)
        whole += 0 if {"[missing]", "[truncated]", "[unknown]"} & set(frames) else int(count)
        names = tuple(name for frame in frames if (name := frame.split(".")[-1]) in known)
        if names and not COLLECTOR.search(stack):
            stacks[names] += int(count)
    return stacks, whole / total


def total_share(stacks, name):
    return sum(count for stack, count in stacks.items() if name in stack) / stacks.total()


@case
def language_v8():
    need_peer(NODE)
    need_peer("tsc")
    tsc = [shutil.which("tsc"), "--project", HERE.parents[1] / "plugins/flamegraph/page/jsconfig.json"]
    output_of(*RECORD, "--", NODE, "--cpu-prof", "--cpu-prof-name=tsc.cpuprofile", *tsc)
    theirs = peers_stacks(FOLDER / "tsc.cpuprofile")
    ours, _ = our_stacks({name for stack in theirs for name in stack})
    leaves = collections.Counter()
    for stack, count in theirs.items():
        leaves[stack[0]] += count
    difference = max(abs(total_share(ours, name) - total_share(theirs, name)) for name, _ in leaves.most_common(10))
    yield Row("tsc, the ten hottest functions", f"{ours.total():,} samples", f"`--cpu-prof`: {theirs.total():,}",
              f"within {100 * difference:.1f} points", "≤ 5", difference <= 0.05)

    peak = output_of(*RECORD, "bash", "-c", '"$@"; grep VmHWM /proc/$PPID/status', "bash", NODE, *tsc)
    _, whole = our_stacks(())
    yield Row("tsc, its stacks", "", "", f"{whole:.1%} whole and named", "≥ 97%", whole >= 0.97)
    megabytes = int(re.search(r"\d+", peak)[0]) * 1024 / 1e6
    yield Row("tsc, the recorder's peak memory", "", "", f"{megabytes:.0f} MB", "< 250 MB", megabytes < 250)
