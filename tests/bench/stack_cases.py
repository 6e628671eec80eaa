# SPDX-License-Identifier: MIT
"""Reading recordings, with repair on."""
import subprocess

import recordings
from measure import DLFILTER, Row, Skip, case, cost_of, medians, need_peer, output_of, perfplug, race, speedup

PERF_FOLDED = "perf", "report", "--stdio", "--no-children", "--no-inline", "-g", "folded,0,caller,count", "-s", "comm"


def checked(path):
    """Fails unless every sample is counted. That also brings the file into the page cache."""
    need_peer("perf")
    lines = output_of(*perfplug("folded", "--no-inline", "--weight", "samples", "-i", path)).splitlines()
    counted = sum(int(line.rpartition(" ")[2]) for line in lines)
    if counted != recordings.sample_count(path):
        raise SystemExit(f"{path}: perfplug counts {counted} samples, but perf {recordings.sample_count(path)}")
    return path


def about(path):
    return f"{path.name} ({recordings.sample_count(path):,} samples, {path.stat().st_size / 1e6:,.0f} MB)"


def fold(path, *options):
    return perfplug("folded", "--no-inline", "-i", path, *options)


@case
def folded():
    path = checked(recordings.fp())
    ours, alone, peer, floor = medians(fold(path), fold(path, "-j1"), [*PERF_FOLDED, "-i", path],
                                       ["perf", "report", "--stats", "-i", path])
    yield speedup(f"`folded --no-inline`, {about(path)}", ours, "`perf report`, folded", peer, 12)
    yield speedup("the same, with `-j1`", alone, "`perf report`, folded", peer)
    yield speedup("the same, against only counting records", ours, "`perf report --stats`", floor)


@case
def report():
    path = checked(recordings.fp())
    ours, lines, folded_time, peer = medians(
        perfplug("report", "-i", path), perfplug("annotate", "-i", path), fold(path),
        ["perf", "report", "--stdio", "--no-inline", "-g", "none", "-s", "dso,sym", "-i", path])
    yield speedup("`report`, fp.data", ours, "`perf report -g none`", peer)
    yield speedup("the same, against `folded`", ours, "`folded --no-inline`", folded_time)
    yield speedup("`annotate`, fp.data", lines, "`folded --no-inline`", folded_time)


@case
def script():
    path = checked(recordings.fp())
    plain = ["perf", "script", "--no-inline", "-i", path]
    inside = [[*plain, "--dlfilter", DLFILTER, "--dlarg", "folded"]] * DLFILTER.exists()
    ours, peer, *filtered = medians(perfplug(*plain[1:]), plain, *inside)
    yield speedup("`script --no-inline`, fp.data", ours, "`perf script --no-inline`", peer, 12)
    if not filtered:
        raise Skip("the dlfilter is not built")
    yield speedup("the dlfilter with `--dlarg folded`, fp.data", filtered[0], "`perf script --no-inline`", peer, 5)


@case
def dwarf():
    path = checked(recordings.dwarf())
    yield race(f"`folded`, {about(path)}", perfplug("folded", "-i", path), "`perf script`", ["perf", "script", "-i", path], 40)
    yield race("`folded --no-inline`, dwarf.data", fold(path),
               "`perf script --no-inline`", ["perf", "script", "--no-inline", "-i", path])


@case
def samply():
    need_peer("samply")
    path = checked(recordings.dwarf())
    yield race("`folded --no-inline`, dwarf.data", fold(path),
               "`samply import --save-only`", ["samply", "import", "--save-only", "-o", "samply.json", path], 4)


@case
def build():
    path = checked(recordings.build())
    processes = set(output_of("perf", "script", "-F", "pid", "-i", path).split())
    yield race(f"`folded --no-inline`, {len(processes)} processes, {about(path)}", fold(path),
               "`perf report`, folded", [*PERF_FOLDED, "-i", path], 3)
    yield race("`script --no-inline`, build.data", perfplug("script", "--no-inline", "-i", path),
               "`perf script --no-inline`", ["perf", "script", "--no-inline", "-i", path], 3)


@case
def crowds():
    for what, recording in (("30,000 mappings", recordings.mappings), ("3,000 mappings and 3,000 forks", recordings.forks),
                            ("4,000 libraries", recordings.libraries), ("10,000 JIT files", recordings.jit_files)):
        path = checked(recording())
        ours, peer = medians(fold(path), [*PERF_FOLDED, "-i", path])
        row = speedup(f"`folded --no-inline`, {what}", ours, "`perf report`, folded", peer, 1.5 if recording is recordings.libraries else 1)
        row.ours += f", {ours.peak_megabytes:.0f} MB"
        row.peer += f", {peer.peak_megabytes:.0f} MB"
        yield row


@case
def debug_info():
    path = checked(recordings.wide())
    places = {line for line in output_of("perf", "script", "-G", "-F", "ip,dso", "-i", path).splitlines() if "libwide" in line}
    library = f"{len(places):,} addresses in a library of {recordings.wide_library().stat().st_size / 1e6:.0f} MB"
    yield race(f"`script`, {library}, {about(path)}", perfplug("script", "-i", path),
               "`perf script`", ["perf", "script", "-i", path], 5)


@case
def scaling():
    paths = checked(recordings.short()), checked(recordings.long())
    short, long = medians(*map(fold, paths))
    samples = recordings.sample_count(paths[1]) / recordings.sample_count(paths[0])
    growth = long.seconds / short.seconds * 10 / samples
    yield Row(f"`folded --no-inline`, {about(paths[1])}", f"{long}, {long.peak_megabytes:.0f} MB",
              f"{about(paths[0])}: {short}, {short.peak_megabytes:.0f} MB",
              f"{growth:.3g}× the time at 10× the samples", "≤ 11×", growth <= 11)
    yield Row("the same, peak memory", str(long), "", f"{long.peak_megabytes:.0f} MB", "≤ 250 MB", long.peak_megabytes <= 250)


@case
def memory():
    path = checked(recordings.huge_dwarf())
    from_file = cost_of(perfplug("folded", "-i", path))
    with subprocess.Popen(["perf", "inject", "-i", path, "-o", "-"], stdout=subprocess.PIPE) as writer:
        from_pipe = cost_of(perfplug("folded", "-i", "-"), stdin=writer.stdout)
    if writer.returncode != 0:
        raise SystemExit("perf inject failed")
    for what, cost in ((f"peak memory of `folded`, {about(path)}", from_file), ("the same, from a pipe", from_pipe)):
        yield Row(what, str(cost), "", f"{cost.peak_megabytes:.0f} MB", "< 300 MB", cost.peak_megabytes < 300)
