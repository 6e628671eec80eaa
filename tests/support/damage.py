# SPDX-License-Identifier: MIT
"""Ways to ruin right output. An oracle that lets one of them pass would let such a fault pass."""
import collections

from harness import folded_stacks

# Each takes the frames of a stack, from its root to its leaf.
TO_FRAMES = {
    "drop a caller": lambda frames: frames[:-3] + frames[-2:],
    "drop all callers but the root": lambda frames: frames[:1] + frames[1:][-1:],
    "drop the leaf": lambda frames: frames[:-1],
    "add a caller": lambda frames: frames[:-3] + frames[-1:] + frames[-3:],
    "swap two callers": lambda frames: frames[:-4] + frames[-4:-2][::-1] + frames[-2:],
    "truncate": lambda frames: frames[-2:],
}


def marking(marker):
    """The damages that own up to a gap, for frames of the type of `marker`."""
    return {"mark everything": lambda frames: frames[:-3] + [marker] + frames[-3:],
            "leave only a marker": lambda frames: [marker] + frames[-1:]}


# Each takes the lines of any output.
TO_LINES = {
    "drop": lambda lines: lines[::2],
    "add": lambda lines: [line for line in lines for _ in range(2)],
    "swap": lambda lines: lines[::-1],
    "truncate": lambda lines: lines[:len(lines) // 2],
    "drop everything": lambda lines: [],
}


def as_folded(stacks):
    return "".join(f"{stack} {samples}\n" for stack, samples in stacks.items())


def to_folded(text, damage):
    stacks = collections.Counter()
    for stack, samples in folded_stacks(text).items():
        thread, *frames = stack.split(";")
        stacks[";".join([thread, *damage(frames)])] += samples
    return as_folded(stacks)
