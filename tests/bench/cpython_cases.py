# SPDX-License-Identifier: MIT
"""Python's stacks: a Django site, which was started with no flag, beside py-spy."""
import collections
import os
import re

from attach_cases import django
from measure import FOLDER, Row, case, cost_of, need_peer, output_of, perfplug
from record_cases import AS_USER

SECONDS = os.environ.get("RECORD_SECONDS") or "10"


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
    with django() as pid:
        recorder = [*AS_USER, *perfplug("record", "-q", "-F", "699", "-o", "python.data", "-p", pid)]
        peer = [*AS_USER, "py-spy", "record", "--format", "raw", "-o", "python.folded", "-p", pid]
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
    yield Row(f"Python: the recorder, for {SECONDS} s", f"{cost.cpu_seconds:.2f} s of CPU", "",
              f"{cost.peak_megabytes:.0f} MB", "< 250 MB", cost.peak_megabytes < 250)
