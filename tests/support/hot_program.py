# SPDX-License-Identifier: MIT
"""tests/data/annotate/hot.c, built and recorded once."""
import functools
import json

import harness

SOURCE = harness.DATA / "annotate/hot.c"


@functools.cache
def program():
    return harness.build(harness.scratch() / "hot", SOURCE, "-no-pie")


@functools.cache
def recorded(call_graph, rounds):
    """Each sample has the same period."""
    return harness.record(harness.scratch() / "perf.data", "-N", "-c", "200000",
                          "--call-graph", call_graph, program(), rounds, event="cpu-clock:u")


def recording(call_graph="fp", rounds=10000):
    return recorded(call_graph, rounds)


@functools.cache
def repaired(call_graph="fp"):
    path = harness.scratch() / "repaired.data"
    harness.perfplug("repair", "-i", recording(call_graph), "-o", path)
    return path


def as_json(*arguments, **options):
    return json.loads(harness.perfplug(*arguments, "--json", **options).stdout)
