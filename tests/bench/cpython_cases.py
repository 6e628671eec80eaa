# SPDX-License-Identifier: MIT
"""Python's stacks: a Django site, which was started with no flag, beside py-spy."""
import collections
import contextlib
import os
import re
import signal
import statistics
import subprocess

from measure import FOLDER, HERE, Row, Skip, case, cost_of, need_peer, output_of, perfplug
from record_cases import AS_USER, program

SECONDS = os.environ.get("RECORD_SECONDS") or "10"
SETTLING_ROUNDS, TIMED_ROUNDS = 100, 50


@contextlib.contextmanager
def site():
    if subprocess.run([program("python3"), "-c", "import django"], capture_output=True, check=False).returncode:
        raise Skip("python3-django is not installed")
    with subprocess.Popen([*AS_USER, program("python3"), HERE / "django_site.py"], stdout=subprocess.PIPE) as service:
        try:
            round_time(service)
            yield service
        finally:
            service.kill()


def round_time(service):
    """Elapsed and CPU, once a profiler has started or ended."""
    rounds = [map(float, service.stdout.readline().split()) for _ in range(SETTLING_ROUNDS + TIMED_ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds[SETTLING_ROUNDS:])]


def slowdown(service, command):
    """In both times, since py-spy stops the program."""
    ratios = []
    for _ in range(5):
        alone = round_time(service)
        with subprocess.Popen(command, cwd=FOLDER, stdout=subprocess.DEVNULL) as watcher:
            ratios.append([watched / time for watched, time in zip(round_time(service), alone)])
            watcher.send_signal(signal.SIGINT)
    return [statistics.median(times) - 1 for times in zip(*ratios)]


def stacks_in(folded):
    for line in folded.splitlines():
        stack, _, count = line.rpartition(" ")
        if not stack.endswith("[unsampled]"):
            yield from [stack.split(";")] * int(count)


def total_shares(stacks):
    """py-spy has no qualified names, but has files."""
    counts = collections.Counter(name for stack in stacks
                                 for name in {re.sub(r" \(.*", "", name).rpartition(".")[2] for name in stack})
    return collections.Counter({name: count / len(stacks) for name, count in counts.items()})


@case
def language_cpython():
    need_peer("py-spy")
    with site() as service:
        recorder = [*AS_USER, *perfplug("record", "-q", "-F", "699", "-o", "python.data", "-p", str(service.pid))]
        peer = [*AS_USER, "py-spy", "record", "--format", "raw", "-o", "python.folded", "-p", str(service.pid)]
        slower, peers_slower = slowdown(service, recorder), slowdown(service, [*peer, "--rate", "699"])
        cost = cost_of([*recorder, "--duration", SECONDS])
        output_of(*peer, "--rate", "199", "--duration", SECONDS)

    stacks = list(stacks_in(output_of(*perfplug("folded", "--weight", "samples", "-i", "python.data"))))
    peers = list(stacks_in((FOLDER / "python.folded").read_text()))
    named = [stack for stack in stacks if "<module>" in stack]
    whole = sum(not {"[missing]", "[truncated]"} & set(stack) for stack in named) / len(stacks)
    yield Row("Python: Django, attached", f"{len(stacks):,} samples, {len(named) / len(stacks):.1%} named",
              f"py-spy: {len(peers):,}", f"{whole:.1%} whole and named", "≥ 97%", whole >= 0.97)
    ours, theirs = total_shares(stacks), total_shares(peers)
    for what, among in ("with most", theirs), ("commonest leaves", total_shares([stack[-1:] for stack in peers])):
        points, name = max((100 * abs(ours[name] - theirs[name]), name) for name, _ in among.most_common(10))
        yield Row(f"Python: largest difference in total share, of the ten {what}", f"`{name}`: {ours[name]:.1%}",
                  f"py-spy: {theirs[name]:.1%}", f"{points:.1f} points", "≤ 5", points <= 5)
    for what, more, peers_more in zip(("elapsed", "CPU"), slower, peers_slower):
        yield Row(f"Python: Django's {what} time at 699 Hz", "", f"py-spy: {peers_more:+.1%}", f"{more:+.1%}",
                  "< 3%, and py-spy's", more < min(0.03, peers_more))
    yield Row(f"Python: the recorder, for {SECONDS} s", f"{cost.cpu_seconds:.2f} s of CPU", "",
              f"{cost.peak_megabytes:.0f} MB", "< 250 MB", cost.peak_megabytes < 250)
