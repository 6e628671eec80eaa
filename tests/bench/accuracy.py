#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Usage: accuracy.py [-v] [--check | --update | --record | COMMAND...]

Scores the stored recordings, and prints their rows of README.md and docs/repair.md, which has the method.
With a COMMAND, records that x86-64 program and scores it instead.

  -v        adds the commonest stacks that are silently wrong
  --check   exits with 1 unless the docs have exactly these rows
  --update  writes the rows into the docs
  --record  first makes tests/data/workload anew
"""
import argparse
import collections
import pathlib
import re
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "support"))
import call_graph  # noqa: E402
import stored_workload  # noqa: E402
import true_stacks  # noqa: E402
from harness import PERFPLUG, SOURCE, perfplug, scratch  # noqa: E402


def print_wrong(truths, stacks):
    wrong = collections.Counter(f"    {' < '.join(stacks.get(key, [])[:6])}\n    not {' < '.join(truth[:6])}"
                                for key, truth in truths.items()
                                if true_stacks.verdict(truth, stacks.get(key, [])) == "silently wrong")
    print(*(f"{count}\n{text}" for text, count in wrong.most_common(5)), sep="\n")


def shares_of(truths, *script, is_verbose=False):
    stacks = true_stacks.stacks_of(*script)
    if is_verbose:
        print_wrong(truths, stacks)
    return true_stacks.shares(truths, stacks).values()


def workload_rows(is_verbose):
    truths, arguments = stored_workload.load()
    perfs_right, _, perfs_wrong = shares_of(truths, "perf", "script", "--force", *arguments)
    right, marked, wrong = shares_of(truths, PERFPLUG, "script", *arguments, is_verbose=is_verbose)
    yield "README.md", ("x86-64, C++ on a libc without frame pointers",
                        f"{perfs_right:.0f}%, and {perfs_wrong:.0f}% silently wrong",
                        f"{right:.0f}%, and {wrong:.1f}% silently wrong")
    yield "docs/repair.md", ("`tests/bench/workload.cpp`", f"{len(truths):,}", f"{perfs_right:.1f}%", f"{right:.1f}%",
                             f"{marked:.1f}%", f"{wrong:.2f}%")


def server_rows():
    for arch in "ppc64le", "arm64", "i386", "s390x":
        for name, how in ("perf.data", "-g"), ("dwarf.data", "dwarf"):
            arguments = call_graph.recording(arch, name)
            folded = perfplug("folded", "--no-inline", "--weight", "samples", "--mark", "kernel", *arguments).stdout
            verdicts = call_graph.judge(folded, *arguments)
            total, right = call_graph.total(verdicts), verdicts["right"].total()
            marked = verdicts["marked"].total() + sum(samples for stack, samples in verdicts["foreign"].items()
                                                      if call_graph.MARKERS & set(stack.split(";")))
            yield "docs/repair.md", (f"{arch}, `{how}`", f"{total:,}",
                                     *(f"{100 * count / total:.1f}%" for count in (right, marked, total - right - marked)))


def score_command(command, is_verbose):
    dumps, chains, truths = stored_workload.record_both(scratch(), command)
    for name, *script in (("perf, -g", "perf", "script", "-i", chains),
                          ("perfplug, dwarf", PERFPLUG, "script", "-i", dumps),
                          ("perfplug, -g", PERFPLUG, "script", "-i", chains)):
        shares = shares_of(truths, *script, is_verbose=is_verbose and name.startswith("perfplug"))
        print(f"{name:16}{len(truths):,} stacks:",
              ", ".join(f"{share:.2f}% {kind}" for kind, share in zip(true_stacks.VERDICTS, shares)))


def hold(page, cells, updates):
    """Prints a row, and says whether the page has it in the end."""
    path, row = SOURCE / page, f"| {' | '.join(cells)} |"
    print(f"{page}: {row}")
    text = path.read_text()
    found = re.findall(rf"(?m)^\| {re.escape(cells[0])} \|.*", text)
    if updates and len(found) == 1:
        path.write_text(text.replace(found[0], row))
    elif found != [row]:
        print(f"{'  but it has':{len(page)}}: {' '.join(found) or 'no such row'}")
        return False
    return True


def main():
    parser = argparse.ArgumentParser(usage=argparse.SUPPRESS, description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in "-v", "--check", "--update", "--record":
        parser.add_argument(option, action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.command and (options.check or options.update or options.record):
        parser.error("only -v goes with a command")
    if options.command:
        return score_command(options.command, options.v)
    if options.record:
        stored_workload.store()
    held = [hold(page, cells, options.update) for page, cells in (*workload_rows(options.v), *server_rows())]
    if options.check and not all(held):
        sys.exit("The docs' figures don't hold. If the change is meant, run tests/bench/accuracy.py --update.")


if __name__ == "__main__":
    main()
