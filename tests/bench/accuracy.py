#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Usage: accuracy.py [-v] [--check] [COMMAND...]

Measures repair on a real x86-64 program, by default tests/bench/workload.cpp; docs/repair.md has the
method. -v adds the commonest wrong stacks. --check exits with 1 if the README's figures don't hold.
"""
import collections
import pathlib
import re
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "support"))
import as_frame_pointers  # noqa: E402
from call_graph import MARKERS  # noqa: E402
from harness import PERFPLUG, SOURCE, build, record, run, scratch  # noqa: E402

# Runs differ by a few points in the share that lies in the C library.
LEAST_RIGHT, MOST_SILENT = 53, 0.5


def stacks_of(*script):
    """{(thread and time): user frames from the leaf up to main}"""
    stacks = {}
    for block in run(*script, "--no-inline", "--no-demangle", "--ns", "-F", "tid,time,ip,sym").stdout.split("\n\n"):
        header, *lines = block.strip("\n").split("\n")
        names = [name for address, name in (line.split(None, 1) for line in lines) if int(address, 16) < 1 << 63]
        stacks[tuple(re.findall(r"[\d.]+", header))] = names[:names.index("main") + 1] if "main" in names else names
    return stacks


def verdict(truth, got):
    if got == truth:
        return "right"
    rest = iter(truth)
    has_no_false_frame = all(name in rest for name in got if name not in MARKERS | {"[unknown]"})
    return "marked" if has_no_false_frame and MARKERS & set(got) else "silently wrong"


def main(arguments):
    options = set()
    while arguments and arguments[0] in ("-v", "--check"):
        options.add(arguments.pop(0))
    folder = scratch()
    command = arguments or [build(folder / "workload", "-std=c++20", SOURCE / "tests/bench/workload.cpp",
                                  compiler="g++"), 5]
    dumps = record(folder / "dwarf.data", "-N", "-F", "2000", "--call-graph", "dwarf,8192", "-m", "16M", *command)
    chains = folder / "fp.data"
    chains.write_bytes(as_frame_pointers.convert(dumps.read_bytes()))
    truths = {key: stack for key, stack in stacks_of("perf", "script", "-i", dumps).items() if "main" in stack}

    for name, *script in (("perf, -g", "perf", "script", "-i", chains),
                          ("perfplug, dwarf", PERFPLUG, "script", "-i", dumps),
                          ("perfplug, -g", PERFPLUG, "script", "-i", chains)):
        got = stacks_of(*script)
        verdicts = {key: verdict(truth, got.get(key, [])) for key, truth in truths.items()}
        counts = collections.Counter(verdicts.values())
        shares = {kind: 100 * counts[kind] / len(truths) for kind in ("right", "marked", "silently wrong")}
        print(f"{name:16}{len(truths):,} stacks:", ", ".join(f"{share:.2f}% {kind}" for kind, share in shares.items()))
        if "-v" in options and name.startswith("perfplug"):
            wrong = collections.Counter(f"    {' < '.join(got.get(key, [])[:6])}\n    not {' < '.join(truths[key][:6])}"
                                        for key, kind in verdicts.items() if kind == "silently wrong")
            print(*(f"{count}\n{text}" for text, count in wrong.most_common(5)), sep="\n")
    sys.exit("--check" in options and (shares["right"] < LEAST_RIGHT or shares["silently wrong"] > MOST_SILENT))


if __name__ == "__main__":
    main(sys.argv[1:])
