# SPDX-License-Identifier: MIT
"""The plugin tests/abi/probe.c, built from the frozen headers, and a recording to show it."""
import functools

import perf_data as pd
from harness import SOURCE, build, scratch

FROZEN_HEADERS = SOURCE / "tests/abi/v1"
START, SECOND = 0x400000, 10**9
# There is no code to repair.
NO_REPAIR = "--no-plugin=callchain,unwind"


@functools.cache
def probe(name="probe", *flags):
    return build(scratch() / f"{name}.so", "-O0", "-shared", "-fPIC", "-I", FROZEN_HEADERS, f'-DNAME="{name}"',
                 *flags, SOURCE / "tests/abi/probe.c")


def three_samples():
    """Sample N has period N, and is taken N seconds in on CPU N. The first two are alike."""
    made = pd.Recording(pd.Event(sample_type=pd.USUAL | pd.CPU))
    made.features[pd.FEATURE_NRCPUS] = made.pack("II", 4, 4)
    for pid, name in ((7, "one"), (8, "two")):
        made.comm(pid, name, time=pid)
        made.mmap(pid, START, 0x1000, "/absent/app", time=pid)
    for number, pid, leaf in ((1, 7, 0x10), (2, 7, 0x10), (3, 8, 0x30)):
        made.sample(pid, [pd.USER, START + leaf, START + 0x20], period=number, cpu=number, time=number * SECOND)
    return made


@functools.cache
def recording():
    return three_samples().write(scratch() / "perf.data")


# What `folded` makes of it, with the probe's names.
FOLDED = "one;at_20;at_10 3\ntwo;at_20;at_30 3\n"
