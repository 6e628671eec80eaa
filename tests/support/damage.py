# SPDX-License-Identifier: MIT
"""Ways to ruin right output. An oracle that lets one of them pass would let such a fault pass.

Usage: damage.py NAME <OUTPUT
"""
import json
import sys

# Each takes the frames of a stack, from its root to its leaf.
TO_FRAMES = {
    "drop a caller": lambda frames: frames[:-3] + frames[-2:],
    "drop all callers but the root": lambda frames: frames[:1] + frames[1:][-1:],
    "drop the leaf": lambda frames: frames[:-1],
    "add a caller": lambda frames: frames[:-3] + frames[-1:] + frames[-3:],
    "swap two callers": lambda frames: frames[:-4] + frames[-4:-2][::-1] + frames[-2:],
    "drop the outer callers": lambda frames: frames[-2:],
}


def marking(marker):
    """The damages that own up to a gap, for frames of the type of `marker`."""
    return {"mark everything": lambda frames: frames[:-3] + [marker] + frames[-3:],
            "leave only a marker": lambda frames: [marker] + frames[-1:]}


TO_STACKS = TO_FRAMES | marking("[missing]")

# Each takes the lines of a text, or a list in a JSON document.
TO_LINES = {
    "drop": lambda lines: lines[::2],
    "add": lambda lines: [line for line in lines for _ in range(2)],
    "swap": lambda lines: lines[::-1],
    "truncate": lambda lines: lines[:len(lines) // 2],
    "drop everything": lambda lines: [],
}


def to_folded_line(change, line):
    stack, _, weight = line.rpartition(" ")
    thread, *frames = stack.split(";")
    return f"{';'.join([thread, *change(frames)])} {weight}"


def to_records(change, value):
    """Changes the innermost lists of objects."""
    if isinstance(value, dict):
        return {key: to_records(change, inner) for key, inner in value.items()}
    if isinstance(value, list) and all(isinstance(inner, dict) for inner in value):
        changed = [to_records(change, inner) for inner in value]
        return change(value) if changed == value else changed
    return value


def apply(name, text):
    """Those of TO_STACKS take folded lines."""
    if name in TO_STACKS:
        return "".join(to_folded_line(TO_STACKS[name], line) for line in text.splitlines(keepends=True))
    if text.startswith("{"):
        return json.dumps(to_records(TO_LINES[name], json.loads(text)))
    return "".join(TO_LINES[name](text.splitlines(keepends=True)))


if __name__ == "__main__":
    sys.stdin.reconfigure(errors="replace")
    sys.stdout.write(apply(sys.argv[1], sys.stdin.read()))
