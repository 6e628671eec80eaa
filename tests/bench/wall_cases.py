# SPDX-License-Identifier: MIT
"""`perfplug record --wall`: whether its times add up, and what it costs. docs/record-waits.md gives the method."""
import collections
import re
import statistics
import subprocess
import time

from measure import FOLDER, HERE, Row, case, need_peer, output_of, perfplug
from record_cases import RECORD, RECORDING, postgresql, program

SWITCHES_A_SECOND = 100_000


def waiter(*words):
    if not (FOLDER / "waiter").exists():
        output_of(program("gcc"), "-O2", "-pthread", "-o", "waiter", HERE.parent / "data/record/waiter.c")
    return ["./waiter", *map(str, words)]


def measured_by(*command):
    """What the program printed, and what else was said."""
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, check=True)
    return {name: int(value) for name, value in map(str.split, done.stdout.splitlines())}, done.stderr


def times_by(key, *options):
    times: collections.Counter[str] = collections.Counter()
    for line in output_of(*perfplug("folded", "-i", RECORDING, *options)).splitlines():
        stack, weight = line.rsplit(" ", 1)
        times[key(stack)] += int(weight)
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
    need_peer("perf")
    bare_turn = 1e9 / measured_by(*waiter("storm", 1, 0))[0]["switches"]
    storm = waiter("storm", 1.5, max(0, round(1e9 / SWITCHES_A_SECOND - bare_turn)))
    recorders = {"alone": [], "`perf record --switch-events`, with no samples": ["perf", "record", "-N", "-B", "--no-bpf-event", "-e", "dummy", "--switch-events", "-o", "switches.data"],
                 "`record`": RECORD, "`record --wall -F 99`": [*RECORD, "--wall", "-F", "99"],
                 "`record --wall`": [*RECORD, "--wall"]}
    rates = collections.defaultdict(list)
    for _ in range(7):
        for name, recorder in recorders.items():
            truth, said = measured_by(*recorder, *storm)
            rates[name].append(truth["switches"] / truth["ask"] * 1e9)
    alone = statistics.median(rates.pop("alone"))
    for name, runs in rates.items():
        slowdown = alone / statistics.median(runs) - 1
        yield Row(f"two threads that take turns, under {name}", f"{statistics.median(runs):,.0f} switches a second",
                  f"alone: {alone:,.0f}", f"{slowdown:+.1%}", *(("< +10%", slowdown < 0.1) if name == "`record --wall`" else ()))

    times = times_by(lambda stack: stack.split(";")[0])
    for thread in "ask", "echo":
        yield error_row(f"`--wall`: all states of its thread `{thread}`", times[thread], truth[thread])
    times = times_by(lambda stack: "unsampled" if "[unsampled]" in stack else "sampled")
    lost = sum(map(int, re.findall(r"lost (\d+)", said)))
    yield Row("`--wall`: records lost there", f"{times['unsampled'] / times.total():.1%} of the time is `[unsampled]`",
              f"{(FOLDER / RECORDING).stat().st_size / 1e6:.1f} MB", str(lost), "0", lost == 0)


@case
def wall_postgresql():
    update = "update pgbench_branches set bbalance = 0 where bid = 1;"
    with postgresql() as (pid, client):
        with subprocess.Popen(client("psql", "-qt"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
            print(f"begin; {update} select 1;", file=holder.stdin, flush=True)
            holder.stdout.readline()
            stuck = subprocess.Popen(client("psql", "-qc", update))
            time.sleep(2)
            output_of(*RECORD, "--wall", "-p", pid, "--duration", "2")
        stuck.wait()
        times = times_by(lambda stack: ";XactLockTableWait;" in stack, "--no-idle")
        share = times[True] / times.total()
        yield Row("`--wall`: PostgreSQL with a row lock held, the time that is not idle", f"{times.total() / 1e9:.2f} s", "",
                  f"{share:.1%} in `XactLockTableWait`", "≥ 90%", share >= 0.9)

        (FOLDER / "quick.sql").write_text(update)
        (FOLDER / "slow.sql").write_text(f"begin;\n{update}\nselect count(*) from generate_series(1, 300000);\ncommit;\n\\sleep 20 ms")
        with subprocess.Popen(client("pgbench", "-n", "-T", "4", "-f", "slow.sql"), cwd=FOLDER, stdout=subprocess.DEVNULL):
            output_of(*RECORD, "--wall", "-p", pid, "--", *client("pgbench", "-n", "-T", "3", "-f", "quick.sql"))
        times = times_by(lambda stack: bool(re.search("woken by.*;ProcReleaseLocks;", stack)), "--wakers", "--focus", "XactLockTableWait")
        share = times[True] / times.total()
        yield Row("`--wakers`: the wait for a recurring row lock", f"{times.total() / 1e9:.2f} s", "",
                  f"{share:.1%} ended by the holder's commit", "≥ 90%", share >= 0.9)
