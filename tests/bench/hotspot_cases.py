# SPDX-License-Identifier: MIT
"""Java's stacks: H2, which was started with no flag, beside Java Flight Recorder in the same JVM."""
import collections
import json
import os
import re
import time

from attach_cases import ROUNDS, h2
from measure import FOLDER, Row, case, cost_of, need_peer, output_of, perfplug
from record_cases import AS_USER, program

SECONDS = os.environ.get("RECORD_SECONDS") or "10"


def our_stacks():
    for line in output_of(*perfplug("folded", "--weight", "samples", "-i", "java.data")).splitlines():
        stack, _, count = line.rpartition(" ")
        if not stack.endswith("[unsampled]"):
            yield from [stack.split(";")[1:]] * int(count)


def flight_recorder_stacks():
    text = output_of(program("jfr"), "print", "--json", "--stack-depth", "64", "--events", "jdk.ExecutionSample", "java.jfr")
    for event in json.loads(text)["recording"]["events"]:
        methods = (frame["method"] for frame in event["values"]["stackTrace"]["frames"])
        yield [f"{method['type']['name'].replace('/', '.')}.{method['name']}" for method in methods]


def total_shares(stacks):
    stacks = [stack for stack in stacks if "Ledger.main" in stack]
    counts = collections.Counter(name for stack in stacks for name in set(stack))
    return collections.Counter({name: count / len(stacks) for name, count in counts.items()})


def difference_row(what, names, ours, theirs):
    name = max(names, key=lambda name: abs(ours[name] - theirs[name]))
    points = 100 * abs(ours[name] - theirs[name])
    return Row(f"Java: largest difference in total share, {what}", f"`{name}`: {ours[name]:.1%}", f"JFR: {theirs[name]:.1%}",
               f"{points:.1f} points", "≤ 5", points <= 5)


def timed_row(start, end, ours, theirs):
    """The program's own clock settles who is right."""
    name = "org.h2.jdbc.JdbcPreparedStatement.executeQuery"
    rounds = [(int(spent), int(at)) for spent, at in re.findall(r"(\d+) (\d+)\n", ROUNDS.read_text()) if start < int(at) < end]
    share = sum(spent for spent, _ in rounds[1:]) / (rounds[-1][1] - rounds[0][1])
    points = 100 * abs(ours[name] - share)
    return Row(f"Java: `executeQuery`, which has {share:.1%} by the program's clock", f"{ours[name]:.1%}", f"JFR: {theirs[name]:.1%}",
               f"{points:.1f} points", "≤ 5", points <= 5)


@case
def language_hotspot():
    need_peer(program("java"))
    with h2() as pid:
        jcmd = program("jcmd"), pid
        output_of(*jcmd, "JFR.start", "name=peer", "settings=none", "+jdk.ExecutionSample#enabled=true",
                  "+jdk.ExecutionSample#period=2ms")
        start = time.monotonic_ns()
        cost = cost_of([*AS_USER, *perfplug("record", "-q", "-F", "699", "-o", "java.data", "-p", pid, "--duration", SECONDS)])
        end = time.monotonic_ns()
        output_of(*jcmd, "JFR.stop", "name=peer", f"filename={FOLDER / 'java.jfr'}")

    stacks, peers = list(our_stacks()), list(flight_recorder_stacks())
    whole = sum(not {"[missing]", "[truncated]", "[unknown]"} & set(stack) for stack in stacks) / len(stacks)
    yield Row("Java: H2, attached", f"{len(stacks):,} samples", f"JFR: {len(peers):,}", f"{whole:.1%} whole and named",
              "≥ 97%", whole >= 0.97)
    # JFR takes no sample of a thread that is in a stub, in the JVM or in the kernel.
    ours = total_shares(stack for stack in stacks if re.match(r"(org|java|jdk|sun|Ledger)\.", stack[-1]))
    theirs = total_shares(peers)
    leaves = collections.Counter(stack[0] for stack in peers if "$$Lambda" not in stack[0])
    yield difference_row("of the ten with most", [name for name, _ in theirs.most_common(10)], ours, theirs)
    yield difference_row("of JFR's ten commonest leaves", [name for name, _ in leaves.most_common(10)], ours, theirs)
    yield timed_row(start, end, total_shares(stacks), theirs)
    yield Row(f"Java: the recorder, for {SECONDS} s", f"{cost.cpu_seconds:.2f} s of CPU", "", f"{cost.peak_megabytes:.0f} MB",
              "< 250 MB", cost.peak_megabytes < 250)
