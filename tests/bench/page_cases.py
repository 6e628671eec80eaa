# SPDX-License-Identifier: MIT
"""The flame graph's page: its size, and how soon a browser has drawn it."""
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


@case
def page():
    import launchers  # only now, since the tests' harness changes HOME
    from browser import Browser

    path, output = checked(recordings.fp()), FOLDER / "page.html"
    cost, plain, inlined = medians(perfplug("flamegraph", "-i", path, "-o", output), fold(path), perfplug("folded", "-i", path))
    megabytes = output.stat().st_size / 1e6
    yield Row(f"`flamegraph`, {about(path)}", str(cost), "", f"a page of {megabytes:.2g} MB", "< 4 MB", megabytes < 4)
    # The page has inlined frames and source lines, for which `folded --no-inline` reads no DWARF.
    for name, folded in ("`folded --no-inline`", plain), ("`folded`", inlined):
        ratio = cost.seconds / folded.seconds
        yield Row(f"the same, against {name}", str(cost), f"{name}: {folded}", f"{ratio:.2g} times as long", "≤ 2", ratio <= 2)
    for program, launcher in (("chromium", launchers.chromium), ("firefox-esr", launchers.firefox)):
        need_peer(program)
        with launcher() as connection:
            browser = Browser(connection)
            seconds = statistics.median(seconds_to_draw(browser, output) for _ in range(RUNS))
        yield Row(f"that page, opened and drawn in {program}", f"{seconds:.2g} s", "", "", "< 1 s", seconds < 1)
