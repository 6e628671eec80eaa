# SPDX-License-Identifier: MIT
"""The invariant of repair: no stack loses a root that it had, and no recorded frame goes unless the code refutes it.

harness.record() checks it on every recording that it makes. Roots go by their names, and frames by readelf.
"""
import bisect
import functools
import pathlib
import re
import subprocess

ROOT = re.compile(r"(_start|__libc_start_call_main|start_thread|_*clone3?|__start_context|"
                  r"runtime\.(goexit|mstart|rt0_go|mcall)(\.abi0)?)$")
MARKER = re.compile(r"\[(missing|truncated)\]$")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)$")
KERNEL = 1 << 63
# A call to a fixed place, through a register, and through memory with or without a displacement.
ENDS_IN_CALL = re.compile(rb"(\xe8.{4}|\xff[\xd0-\xd7\x10-\x13\x16\x17]|\xff[\x50-\x53\x55-\x57].|\xff\x15.{4})\Z", re.S)


def readelf(*arguments):
    return subprocess.run(["readelf", "-W", *arguments], capture_output=True, text=True).stdout


@functools.cache
def code_of(path):
    """The file's bytes, its loaded segments, and the sorted (address, CFA) of its x86-64 CFI."""
    segments = [[int(word, 16) for word in match] for match in
                re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)", readelf("-l", path))]
    frames = readelf("--debug-dump=frames-interp,no-follow-links", path)
    rows = {int(end, 16): "" for end in re.findall(r"FDE.*pc=\w+\.\.(\w+)", frames)}
    rows |= {int(address, 16): cfa for address, cfa in re.findall(r"^([0-9a-f]{16}) (r\S+|exp)", frames, re.M)}
    return pathlib.Path(path).read_bytes(), segments, sorted(rows.items())


def is_framed(frame, is_leaf):
    offset, _, path = frame
    _, segments, rows = code_of(path)
    addresses = [address + offset - start for start, address, size in segments if 0 <= offset - start < size]
    row = bisect.bisect(rows, (addresses[0] - (not is_leaf), "~")) if addresses else 0
    return row > 0 and rows[row - 1][1] == "rbp+16"


def follows_call(frame):
    offset, _, path = frame
    with open(path, "rb") as file:
        file.seek(max(offset - 6, 0))
        return bool(ENDS_IN_CALL.search(file.read(6)))


def user_chains(script):
    frames = ([FRAME.match(line) for line in block.splitlines()] for block in script.split("\n\n"))
    return [tuple((int(match[1], 16), match[2], match[3]) for match in chain if match and int(match[1], 16) < KERNEL)
            for chain in frames]


def harm_in(recorded, repaired):
    if any(ROOT.match(name) for _, name, _ in recorded) and not any(ROOT.match(name) for _, name, _ in repaired):
        return "lost its root"
    kept = [frame for frame in repaired if not MARKER.match(frame[1])]
    if recorded and recorded[0][0] and recorded[0] not in kept:
        return "lost its leaf"
    # Only the first frame that goes can be judged: what lies past a break was read from anywhere.
    rest = iter(kept)
    lost = next((index for index, frame in enumerate(recorded) if frame not in rest), None)
    if not lost or any(ROOT.match(name) for _, name, _ in recorded[:lost]):
        return None
    pair = recorded[lost - 1:lost + 1]
    if all(pathlib.Path(path).is_file() and "jitted-" not in path for _, _, path in pair):
        if follows_call(pair[1]) and is_framed(pair[0], lost == 1):
            return f"lost {pair[1][1]}, the caller of a function with a frame"
    return None


def check(perfplug, *arguments):
    """`perfplug` runs the program, and `arguments` name the recording."""
    script = "script", "-q", "--no-inline", "-F", "ip,sym,dso", *arguments
    recorded = user_chains(perfplug(*script, "--no-plugin", "callchain").stdout)
    repaired = user_chains(perfplug(*script).stdout)
    if len(recorded) != len(repaired):
        raise AssertionError(f"repair turns {len(recorded)} samples into {len(repaired)}")
    for before, after in set(zip(recorded, repaired)):
        if harm := harm_in(before, after):
            raise AssertionError(f"a stack {harm}:\n{before}\n{after}")
