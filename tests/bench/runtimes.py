#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Usage: runtimes.py [-v] [PATTERN]. Prints the table of docs/runtimes.md; -v adds the stacks that are not right."""
import pathlib
import re
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "support"))
import runtime_programs as programs  # noqa: E402

SECONDS = 4


def main(arguments):
    is_verbose = "-v" in arguments
    pattern = "".join(word for word in arguments if word != "-v")
    print("| Program | Recorded with | Samples | perf: right | perfplug: right | marked | silently wrong | trusted |")
    print("|---|---|---|---|---|---|---|---|")
    for name, make, call_graph, injects in programs.SETUPS:
        how = "dwarf" if call_graph == programs.DUMPS else "-g"
        if not re.search(pattern, f"{name} {how}"):
            continue
        program = make()
        data = programs.recorded(program, call_graph, SECONDS, injects)
        ours = programs.score(program, data)
        # Without repair, the chains are those that perf prints.
        perfs = "" if how == "dwarf" else f"{programs.score(program, data, '--no-plugin', 'callchain').percent('right'):.1f}%"
        programs.forget_maps(data)
        shares = " | ".join(f"{ours.percent(verdict):.1f}%" for verdict in ("right", "marked", "wrong"))
        print(f"| {name} | `{how}` | {ours.health['samples']:,} | {perfs} | {shares} | {ours.trusted:.1f}% |", flush=True)
        for verdict in ("wrong", "marked") if is_verbose else ():
            for stack, samples in ours.stacks[verdict].most_common(5):
                print(f"    {verdict} {samples} {stack}")


if __name__ == "__main__":
    main(sys.argv[1:])
