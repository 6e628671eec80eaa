# SPDX-License-Identifier: MIT
"""The flame graph's page: its size, and how soon a browser has drawn it."""
import random
import statistics
import sys

import recordings
from measure import FOLDER, HERE, RUNS, Row, case, medians, need_peer, perfplug
from stack_cases import about, checked, fold

sys.path.append(str(HERE.parent / "support"))


def seconds_to_draw(browser, page):
    """From the start of the navigation until the frame after the graph's, by the page's own clock."""
    browser.open(page)
    browser.settle()
    return browser.evaluate("performance.now()") / 1000


def openings(output):
    import launchers  # only now, since the tests' harness changes HOME
    from browser import Browser

    for program, launcher in (("chromium", launchers.chromium), ("firefox-esr", launchers.firefox)):
        need_peer(program)
        with launcher() as connection:
            browser = Browser(connection)
            seconds = statistics.median(seconds_to_draw(browser, output) for _ in range(RUNS))
        yield Row(f"that page, opened and drawn in {program}", f"{seconds:.2g} s", "", "", "< 1 s", seconds < 1)


def size_row(what, cost, output):
    megabytes = output.stat().st_size / 1e6
    return Row(f"`flamegraph`, {what}", str(cost), "", f"a page of {megabytes:.2g} MB", "< 4 MB", megabytes < 4)


@recordings.kept("wall-crowd.data")
def wall_crowd(path):
    """Made up, so that it has a million samples on any machine. For a minute, each of 1,000 threads sleeps, waits
    for a CPU and runs, in one of 500 stacks and for random times."""
    from wall_time import ON_DISK, ON_LOCK, ON_READ, RUNNABLE, RUNNING, WallRecording

    dice, made, spans = random.Random(1), WallRecording(has_wakeups=False), []
    stacks = [["main", *(f"f{depth}_{dice.randrange(2 + depth)}" for depth in range(10))] for _ in range(500)]
    for tid in range(1000, 2000):
        made.thread(tid, f"worker-{tid}")
        now = 0.0
        for _ in range(334):
            asleep = stacks[int(100 * dice.random() ** 3)]
            for state, stack, mean in ((dice.choice((ON_LOCK, ON_READ, ON_DISK)), asleep, 0.18), (RUNNABLE, asleep, 1e-4),
                                       (RUNNING, stacks[int(500 * dice.random() ** 3)], 1.4e-3)):
                spans.append((tid, state, stack, now, now := now + dice.expovariate(1 / mean)))
    for span in sorted(spans, key=lambda span: span[-1]):
        made.span(*span)
    made.write(path)


@case
def page():
    path, output = checked(recordings.fp()), FOLDER / "page.html"
    cost, plain, inlined = medians(perfplug("flamegraph", "-i", path, "-o", output), fold(path), perfplug("folded", "-i", path))
    yield size_row(about(path), cost, output)
    # The page has inlined frames and source lines, for which `folded --no-inline` reads no DWARF.
    for name, folded in ("`folded --no-inline`", plain), ("`folded`", inlined):
        ratio = cost.seconds / folded.seconds
        yield Row(f"the same, against {name}", str(cost), f"{name}: {folded}", f"{ratio:.2g} times as long", "≤ 2", ratio <= 2)
    yield from openings(output)


@case
def wall_page():
    output = FOLDER / "wall-page.html"
    cost, = medians(perfplug("flamegraph", "-i", wall_crowd(), "-o", output))
    yield size_row("1,002,000 made-up samples of wall-clock time in 1,000 threads", cost, output)
    yield from openings(output)
