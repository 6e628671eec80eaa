# SPDX-License-Identifier: MIT
"""`perfplug record --wall`: whether its times add up, and what it costs. docs/record-waits.md gives the method."""
import collections
import re
import statistics
import subprocess

from measure import FOLDER, HERE, Row, case, output_of, perfplug
from record_cases import RECORD, RECORDING, program

SWITCHES_A_SECOND = 100_000


def waiter(*words):
    if not (FOLDER / "waiter").exists():
        output_of(program("gcc"), "-O2", "-pthread", "-o", "waiter", HERE.parent / "data/record/waiter.c")
    return ["./waiter", *map(str, words)]


def measured_by(*command):
    """What the program printed, and what else was said."""
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, check=True)
    return {name: int(value) for name, value in map(str.split, done.stdout.splitlines())}, done.stderr


def times_by(key):
    times: collections.Counter[str] = collections.Counter()
    for line in output_of(*perfplug("folded", "-i", RECORDING)).splitlines():
        stack, time = line.rsplit(" ", 1)
        times[key(stack)] += int(time)
    return times


def error_row(what, ours, truth):
    return Row(what, f"{ours / 1e9:.3f} s", f"by its own clock: {truth / 1e9:.3f} s", f"{ours / truth - 1:+.2%}", "within 1%",
               abs(ours / truth - 1) <= 0.01)


@case
def wall_states():
    truth, _ = measured_by(*RECORD, "--wall", *waiter("turns"))
    times = times_by(lambda stack: "waiting" if re.search(r"(CPU|sleep|fault|disk)\]$", stack) else "running")
    yield error_row("`--wall`: all states of a thread that computes and sleeps by turns", times.total(), truth["lifetime"])
    yield error_row("`--wall`: its running time", times["running"], truth["running"])


@case
def wall_switches():
    """The work between two switches is set so that the program alone makes the wanted number."""
    bare_turn = 1e9 / measured_by(*waiter("storm", 1, 0))[0]["switches"]
    storm = waiter("storm", 3, max(0, round(1e9 / SWITCHES_A_SECOND - bare_turn)))
    recorders = {"alone": [], "`record`": RECORD, "`record --wall`": [*RECORD, "--wall"]}
    rates = collections.defaultdict(list)
    for _ in range(5):
        for name, recorder in recorders.items():
            truth, said = measured_by(*recorder, *storm)
            rates[name].append(truth["switches"] / truth["ask"] * 1e9)
    alone = statistics.median(rates.pop("alone"))
    for name, runs in rates.items():
        slowdown = alone / statistics.median(runs) - 1
        yield Row(f"two threads that take turns, under {name}", f"{statistics.median(runs):,.0f} switches a second",
                  f"alone: {alone:,.0f}", f"{slowdown:+.1%}", *(("< +10%", slowdown < 0.1) if "wall" in name else ()))

    times = times_by(lambda stack: stack.split(";")[0])
    for thread in "ask", "echo":
        yield error_row(f"`--wall`: all states of its thread `{thread}`", times[thread], truth[thread])
    times = times_by(lambda stack: "unsampled" if "[unsampled]" in stack else "sampled")
    lost = sum(map(int, re.findall(r"lost (\d+)", said)))
    yield Row("`--wall`: records lost there", f"{times['unsampled'] / times.total():.1%} of the time is `[unsampled]`",
              f"{(FOLDER / RECORDING).stat().st_size / 1e6:.1f} MB", str(lost), "0", lost == 0)
