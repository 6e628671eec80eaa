# SPDX-License-Identifier: MIT
"""Reads one recording with perfplug and with stock perf, in a form that can be compared."""
import functools
import re

import harness

FIELDS = "comm,pid,tid,time,period,event,ip,sym,dso"
NO_FILES = harness.scratch()


def lines_of(text):
    """Blanks are folded. perf has no names for a vDSO under --symfs, so none count."""
    text = re.sub(r"\S+ (?=\(\[vdso\]\))", "", text)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def script(path, *options, fields=FIELDS, **run_options):
    """The finished `perfplug script`, with no repair and without this machine's binaries."""
    return harness.perfplug("script", "--no-plugin", "callchain", "-i", path, "--ns", "--no-inline",
                            "--symfs", NO_FILES, "-F", fields, *options, **run_options)


def by_perfplug(path, *options, **more):
    return lines_of(script(path, *options, **more).stdout)


def by_perf(path, *options, fields=FIELDS):
    harness.need("perf")
    return lines_of(harness.run("perf", "script", "--force", "-i", path, "--ns", "--no-inline",
                                "--symfs", NO_FILES, "-F", fields, *options).stdout)


@functools.cache
def spin():
    return harness.build(harness.scratch() / "spin", harness.DATA / "perf-data/spin.c")


@functools.cache
def record_spin(*options, pipe=False, **more):
    path = harness.scratch() / "perf.data"
    arguments = ("-N", *options, spin())
    if not pipe:
        return harness.record(path, *arguments, **more)
    with path.open("wb") as output:
        harness.record("-", *arguments, stdout=output, **more)
    return path
