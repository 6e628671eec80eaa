# SPDX-License-Identifier: MIT
"""Usage: bench.py [CASE...]. Prints a Markdown table; docs/performance.md gives the method."""
import importlib
import os
import pathlib
import platform
import re
import sys

from measure import BUILD, CASES, ENOUGH_SECONDS, FOLDER, HERE, PEERS, RUNS, Skip


def machine():
    model = re.search(r"^(?:model name|cpu)\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text(), re.M)
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"


def main(names):
    for module in sorted(HERE.glob("*_cases.py"), reverse=True):
        importlib.import_module(module.stem)
    if unknown := set(names) - CASES.keys():
        sys.exit(f"there is no case {' or '.join(sorted(unknown))}; there are: {' '.join(CASES)}")

    FOLDER.mkdir(parents=True, exist_ok=True)
    # No build-id cache, perf configuration or debuginfod server takes part.
    os.environ.update(HOME=str(FOLDER), LD_LIBRARY_PATH=str(BUILD / "host/.libs"), DEBUGINFOD_URLS="", MAKEFLAGS="")
    print("| case | perfplug | compared with | result | target |\n|---|---|---|---|---|")
    skipped = []
    for name in names or CASES:
        try:
            for row in CASES[name]():
                target = row.target if row.holds else f"{row.target}, **missed**"
                print(f"| {row.what} | {row.ours} | {row.peer} | {row.result} | {target} |", flush=True)
        except Skip as reason:
            skipped.append(f"Skipped {name}: {reason}.")
    print(f"\nMedians of {RUNS} runs, or of fewer after {ENOUGH_SECONDS} s, on {machine()}. CPU seconds are in brackets.")
    print(f"Peers: {'; '.join(PEERS) or 'none'}.", *skipped, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
