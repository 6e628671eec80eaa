# SPDX-License-Identifier: MIT
"""Judges each sample's stack by its true one, such as perf's unwinding of the same sample."""
import collections
import os
import re

from call_graph import MARKERS
from harness import run
from no_harm import FRAME, KERNEL

VERDICTS = "right", "marked", "silently wrong"


def name_of(function, binary):
    """A marker, or "binary:function". perf 6.1 misnames PLT stubs, so they have no name."""
    is_nameless = function in ("[unknown]", "_init") or function.endswith("@plt") or binary == "[vdso]"
    return function if function in MARKERS else f"{os.path.basename(binary)}:{'' if is_nameless else function}"


def up_to_main(frames):
    """None if they don't get there."""
    return next((frames[:index + 1] for index, frame in enumerate(frames) if frame.endswith(":main")), None)


def without_start(frames):
    """A marker may stand for main itself, whose caller the truth leaves out."""
    is_above_main = len(frames) > 1 and frames[-2] in MARKERS and frames[-1].endswith(":__libc_start_call_main")
    return frames[:-1] if is_above_main else frames


def stacks_of(*script):
    """{thread and time: user frames from the leaf up to main}, by perf's `script` or ours."""
    stacks = {}
    text = run(*script, "--no-inline", "--no-demangle", "--ns", "-F", "tid,time,ip,sym,dso").stdout
    for block in filter(str.strip, text.split("\n\n")):
        header, *lines = block.strip("\n").split("\n")
        names = [name_of(frame[2], frame[3]) for frame in map(FRAME.match, lines) if int(frame[1], 16) < KERNEL]
        stacks[" ".join(re.findall(r"[\d.]+", header))] = up_to_main(names) or without_start(names)
    return stacks


def pattern_of(frame):
    """Where the truth has no name, the binary alone must agree."""
    binary, _, function = frame.partition(":")
    return r"(?:.*\n)*" if frame in MARKERS else rf"{re.escape(binary)}:(?:{re.escape(function)})?\n"


def verdict(truth, got):
    """A stack is marked if it has the true leaf, and is true once each marker is put for the frames absent there."""
    if got == truth:
        return "right"
    if not got or got[0] in MARKERS or not re.fullmatch("".join(map(pattern_of, got)), "\n".join(truth) + "\n"):
        return "silently wrong"
    return "marked" if MARKERS & set(got) else "right"


def shares(truths, stacks):
    """{verdict: percent} of all `truths`. A sample that `stacks` lacks is silently wrong."""
    counts = collections.Counter(verdict(truth, stacks.get(key, [])) for key, truth in truths.items())
    return {kind: 100 * counts[kind] / len(truths) for kind in VERDICTS}
