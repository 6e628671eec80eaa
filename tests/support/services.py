# SPDX-License-Identifier: MIT
"""Records a service that is already running, as a user would, and reads its language's stacks."""
import collections
import contextlib
import json
import subprocess

from harness import folded_stacks, need, perfplug, scratch


@contextlib.contextmanager
def running(*command, **options):
    """A program that has printed its first line."""
    need(command[0])
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          **options) as service:
        try:
            if not service.stdout.readline():
                raise AssertionError(f"{command[0]} did not start")
            yield service
        finally:
            service.kill()


def samples_of(path, *options):
    """{stack: samples}. A stack is a tuple of names, the root first, without its thread."""
    stacks = collections.Counter()
    for line, count in folded_stacks(perfplug("folded", "--weight", "samples", "-i", path, *options).stdout).items():
        if not line.endswith("[unsampled]"):
            stacks[tuple(line.split(";")[1:])] += count
    return stacks


def attach(service, *options, least=200, until=lambda path: True):
    """A recording with at least so many samples, however busy the machine is. Only the last need not meet `until`."""
    path = scratch() / "perf.data"
    for seconds in (lengths := (0.5, 2, 8, 32)):
        perfplug("record", "-N", "-p", service.pid, "--duration", seconds, "-o", path, *options)
        if samples_of(path).total() >= least and (seconds == lengths[-1] or until(path)):
            return path
    raise AssertionError("the service hardly ran")


def trusted(path):
    health = json.loads(perfplug("health", "--json", "-i", path).stdout)
    return (health["whole"] + health["mended"]) / health["samples"]


def share(stacks, test):
    return sum(count for stack, count in stacks.items() if test(stack)) / stacks.total()


def is_marked(stack):
    return "[missing]" in stack or "[truncated]" in stack


def follows(stack, calls):
    """Whether the functions that `calls` knows are a path of it, from its first. It is {caller: callees}."""
    known = {*calls, *(callee for callees in calls.values() for callee in callees)}
    own = [name for name in stack if name in known]
    return own[:1] in ([], [next(iter(calls))]) and all(
        callee in calls.get(caller, ()) for caller, callee in zip(own, own[1:]))
