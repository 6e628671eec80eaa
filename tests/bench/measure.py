# SPDX-License-Identifier: MIT
"""What the benchmark's cases share. A case is a function of a *_cases.py that yields rows:

    @case
    def folded():
        yield race("`folded`", perfplug("folded"), "`perf report`", ["perf", "report"], target=12)
"""
import dataclasses
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable

HERE = pathlib.Path(__file__).resolve().parent
BUILD = pathlib.Path(os.environ.get("PERFPLUG_BUILD_DIR", HERE.parents[1] / "build")).resolve()
# Inputs are made here, and kept for the next run.
FOLDER = pathlib.Path(os.environ.get("BENCH_DIR") or BUILD / "bench-data").resolve()
DLFILTER = BUILD / "host/.libs/perfplug/dlfilter/perfplug.so"
RUNS = int(os.environ.get("RUNS") or 3)
ENOUGH_SECONDS = 20  # a command that has run for this long is not run again
LONGEST_SECONDS = 60  # and one run is stopped here

CASES: dict[str, Callable] = {}
PEERS: dict[str, None] = {}  # the versions of those that ran, in order


class Skip(Exception):
    """A case can't run on this machine, for the reason given."""


@dataclasses.dataclass
class Row:
    what: str
    ours: str
    peer: str
    result: str
    target: str = ""
    holds: bool = True


@dataclasses.dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float

    @property
    def was_stopped(self):
        return self.seconds >= LONGEST_SECONDS

    def __str__(self):
        return f"stopped after {LONGEST_SECONDS} s" if self.was_stopped else f"{self.seconds:.3g} s ({self.cpu_seconds:.3g})"


def case(function):
    CASES[function.__name__.replace("_", "-")] = function
    return function


def perfplug(*arguments):
    """The program itself: libtool's wrapper script would add its own time."""
    return [BUILD / ".libs/perfplug", *arguments]


def output_of(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, cwd=FOLDER, **options)
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def need_peer(program, version=None):
    if not shutil.which(program):
        raise Skip(f"{program} is not installed")
    PEERS[version or output_of(program, "--version").splitlines()[0]] = None


def cost_of(command, stdin=subprocess.DEVNULL, statuses=(0,)):
    done = subprocess.run([sys.executable, HERE / "launch.py", str(LONGEST_SECONDS), *command], stdin=stdin,
                          cwd=FOLDER, capture_output=True, errors="replace", check=True)
    status, seconds, cpu_seconds, kilobytes = map(float, done.stdout.split())
    cost = Cost(seconds, cpu_seconds, kilobytes * 1024 / 1e6)
    if status not in statuses and (not cost.was_stopped or command[0] == perfplug()[0]):
        raise SystemExit(f"{command} failed with {status:.0f}:\n{done.stderr}")
    return cost


def runs_of(*commands, **options):
    """The commands take turns, so that a slow spell of the machine hits them all."""
    runs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(RUNS):
        for command, costs in zip(commands, runs):
            if sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
                costs.append(cost_of(command, **options))
    return runs


def median_of(costs):
    return Cost(*map(statistics.median, zip(*map(dataclasses.astuple, costs))))


def medians(*commands, **options):
    return list(map(median_of, runs_of(*commands, **options)))


def speedup(what, ours, peer_name, peer, target=None):
    ratio = peer.seconds / ours.seconds
    return Row(what, str(ours), f"{peer_name}: {peer}", f"{'> ' * peer.was_stopped}{ratio:.3g}×",
               f"≥ {target}×" if target else "", ratio >= (target or 0))


def race(what, our_command, peer_name, peer_command, target=None, **options):
    ours, peer = medians(our_command, peer_command, **options)
    return speedup(what, ours, peer_name, peer, target)
