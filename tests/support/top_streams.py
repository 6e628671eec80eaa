# SPDX-License-Identifier: MIT
"""For the tests of `top`: made-up streams of wall time, a recorder that plays them, and its tables."""
import functools
import pathlib
import re

import harness
from live_names import TRAILER_MARK, Function, LiveRecording
from perf_data import IDENTIFIER, SAMPLE, USER, USUAL, Event, Recording

RUNNING, RUNNABLE, ON_LOCK, ON_READ = 1, 2, 6, 7
FIRST_STATE_ID = 0x7066737400000000
SECOND, START = 10**9, 1000


@functools.cache
def mock_folder():
    folder = harness.scratch()
    harness.build(folder / "record.so", "-shared", "-fPIC", f"-I{harness.SOURCE}/include", harness.DATA / "top/mock-record.c")
    return folder


def with_recorder(script):
    """An environment in which this script of sh stands in for `perfplug record`."""
    return {"PERFPLUG_PLUGIN_PATH": str(mock_folder()), "RECORDER": script}


class Stream(LiveRecording):
    def __init__(self):
        super().__init__()
        self.events = [Event("wall-time", USUAL | IDENTIFIER, is_repaired=True, ids=[FIRST_STATE_ID + state for state in range(1, 12)])]
        self.records = []
        self.comm(7, "app")

    def span(self, stack, end, seconds, state=RUNNING, tid=7, pid=7):
        """`stack`: addresses, or the names of Python's functions, from the root. `end` counts from START."""
        frames = [frame if isinstance(frame, (int, Function)) else Function(frame, "/srv/shop.py", 1) for frame in stack[::-1]]
        trailer = [self.name(frame) << 32 | index << 1 | 1 for index, frame in enumerate(frames) if isinstance(frame, Function)]
        self.time = round((START + end) * SECOND)
        Recording.sample(self, pid, [USER, USER, *(frame for frame in frames if isinstance(frame, int))], tid=tid, time=self.time,
                         period=round(seconds * SECOND), id=FIRST_STATE_ID + state)
        if trailer:
            self.add(SAMPLE, self.records.pop()[8:] + self.words([*trailer, TRAILER_MARK + len(trailer)]), misc=2)


def shop():
    """Ten seconds of three threads.

    app 7:    runs 6 s in price, of which 4 from cart and 2 from search, and 2 s in render; waits 2 s for a CPU in render
    writer 8: runs 2 s in flush, and waits 8 s for a lock in commit
    pool 9:   idle throughout"""
    stream = Stream()
    stream.comm(7, "writer", tid=8)
    stream.comm(7, "pool", tid=9)
    libc = stream.address("/lib/libc.so.6")
    pool = [Function("_worker", "/usr/lib/python3.11/concurrent/futures/thread.py", 81), libc]
    for second in range(10):
        stream.span(["main", "cart", "price"], second + 0.4, 0.4)
        stream.span(["main", "search", "price", "price"], second + 0.6, 0.2)
        stream.span(["main", "render"], second + 0.8, 0.2)
        stream.span(["write", "commit", libc], second + 0.8, 0.8, ON_LOCK, tid=8)
        stream.span(["main", "render"], second + 1, 0.2, RUNNABLE)
        stream.span(["write", "flush"], second + 1, 0.2, tid=8)
        stream.span(pool, second + 1, 1, ON_LOCK, tid=9)
    return stream


def rows_of(text):
    """The cells of each row of a table, with numbers in place of shares."""
    return [tuple(float(cell[:-1]) if re.fullmatch(r"[\d.]+%", cell) else cell for cell in re.split(r"  +", line.strip()))
            for line in text.splitlines() if re.match(r" *<?[\d.]+% ", line)]


def is_gone(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True
