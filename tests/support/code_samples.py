# SPDX-License-Identifier: MIT
"""Makes recordings with samples at chosen places of real binaries, and prints them with both tools."""
import functools
import re
import shutil

from harness import DATA, build, need, perfplug, run, scratch
from perf_data import USER, Recording

BASE = 0x10000000
PID = 7


def build_id(path):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)
    return found and found[1]


def symbols(path):
    """{name: (address, size)} from a file's .symtab."""
    rows = re.findall(r"\d+: ([0-9a-f]+) +(\w+) .* \d+ (\S+)$", run("readelf", "-sW", path).stdout, re.M)
    return {name: (int(address, 16), int(size, 0)) for address, size, name in rows}


def offsets_of(path, addresses):
    rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", path).stdout)
    segments = [[int(number, 16) for number in row] for row in rows]
    return [next(address - start + offset for offset, start, size in segments if 0 <= address - start < size)
            for address in addresses]


def recording_in(path, places, recorded_as=None, with_build_id=True, arch="x86_64", pid=PID, inode=0, offset=0):
    """A recording with one sample at each place, which is a symbol's name or an address in the file.
    `offset` is where the file lies in the one that was mapped."""
    known = symbols(path)
    addresses = [known[place][0] if isinstance(place, str) else place for place in places]
    name = str(recorded_as or path)
    recording = Recording(arch=arch)
    if with_build_id and (identity := build_id(path)):
        recording.build_id(name, identity[:40])
    recording.comm(pid, "app")
    recording.mmap(pid, BASE, path.stat().st_size, name, offset, inode=inode)
    for place in offsets_of(path, addresses):
        recording.sample(pid, [USER, BASE + place])
    return saved(recording)


def saved(recording, **options):
    return recording.write(scratch() / "perf.data", **options)


def tree(files):
    """A folder with copies of files, by their paths in it."""
    root = scratch()
    for name, source in files.items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)
    return root


def script(data, *arguments, **options):
    """Without repair, so that the text can equal perf's."""
    return perfplug("script", "-i", data, "--no-plugin", "callchain", *arguments, **options)


def perf_script(data, *arguments, **options):
    need("perf")
    return run("perf", "script", "--force", "-i", data, *arguments, **options)


def frame_names(text):
    """From the output of -F ip,sym and perhaps more."""
    return [line.split(None, 1)[1] for line in text.splitlines() if line.startswith("\t")]


def names(data, *arguments, tool=script, **options):
    return frame_names(tool(data, "-F", "ip,sym", "--no-inline", *arguments, **options).stdout)


@functools.cache
def program(source, *flags, compiler="gcc"):
    """A file of tests/data/symbols, built once for each set of flags. Copy it before changing it."""
    return build(scratch() / "app", DATA / "symbols" / source, *flags, compiler=compiler)
