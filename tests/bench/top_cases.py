# SPDX-License-Identifier: MIT
"""What runs for days costs: `perfplug top` with its recorder, and a series of files. docs/top.md gives the method."""
import contextlib
import os
import pathlib
import subprocess
import tempfile
import time

from measure import FOLDER, HERE, Row, case, need_peer, output_of, perfplug
from record_cases import AS_USER, program

DATA = HERE.parent / "data"
PYTHON = "import json, re\nwhile True: re.sub(r'\\d', 'x', json.dumps(json.loads('{\"a\": [1, 2.5]}')))"


@contextlib.contextmanager
def watched(target, *options):
    """Gives the pids of `top -p` on a screen, and of its recorder."""
    need_peer("tmux", output_of("tmux", "-V").strip())
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen([*AS_USER, *target], cwd=FOLDER) as process:
        tmux = ["tmux", "-S", f"{folder}/socket", "-f", os.devnull]
        try:
            top = output_of(*tmux, "new-session", "-dP", "-F", "#{pane_pid}", "-x", "120", "-y", "50",
                            *AS_USER, *perfplug("top", *options, "-p", str(process.pid))).strip()
            time.sleep(5)
            if "Self" not in (screen := output_of(*tmux, "capture-pane", "-p")):
                raise SystemExit(f"top shows no table:\n{screen}")
            yield [top, *pathlib.Path(f"/proc/{top}/task/{top}/children").read_text().split()]
        finally:
            subprocess.run([*tmux, "kill-server"])
            process.kill()


def cpu_seconds(pid):
    return sum(int(path.read_text().split()[0]) for path in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def megabytes(pid):
    """Without the kernel's buffers and the mapped binaries."""
    return int(pathlib.Path(f"/proc/{pid}/status").read_text().partition("RssAnon:")[2].split()[0]) * 1024 / 1e6


def programs():
    output_of("gcc", "-O2", "-o", "busy", DATA / "record/busy.c")
    output_of("gcc", "-O2", "-pthread", "-o", "churn", DATA / "top/churn.c")
    return {"one busy thread": ["./busy", "100000000"], "one busy thread of Python": [program("python3"), "-c", PYTHON],
            "ever new threads and stacks": ["./churn"]}


@case
def top_cpu():
    seconds = 20
    for what, target in programs().items():
        with watched(target) as pids:
            before = [cpu_seconds(pid) for pid in pids]
            time.sleep(seconds)
            top, recorder = ((cpu_seconds(pid) - start) / seconds for pid, start in zip(pids, before))
        yield Row(f"`top`, beside {what}", f"{top:.1%}, and {recorder:.1%} in its recorder", "", f"{top + recorder:.1%} of a core",
                  "< 3%", top + recorder < 0.03)


def memory_growth(title, pids, seconds):
    """Memory falls whenever a host forgets its stacks, so the peaks of the two halves are compared."""
    sizes = []
    for _ in range(seconds):
        time.sleep(1)
        sizes.append(sum(map(megabytes, pids)))
    first, second = max(sizes[:seconds // 2]), max(sizes[seconds // 2:])
    return Row(title, f"at most {second:.0f} MB in {seconds} s", f"the first half: {first:.0f} MB",
               f"{second / first - 1:+.0%}", "< +10%", second < 1.1 * first)


@case
def top_memory():
    """Eight times the usual rate gets there sooner."""
    seconds = int(os.environ.get("RECORD_SECONDS") or 240)
    targets = programs()
    for what in "one busy thread", "ever new threads and stacks":
        with watched(targets[what], "-F", "1999") as pids:
            yield memory_growth(f"`top -F 1999`, memory beside {what}", pids, seconds)


@case
def record_series():
    """Beside ever new threads and stacks, and programs that are built, run and deleted."""
    seconds = int(os.environ.get("RECORD_SECONDS") or 240)
    script = f"""timeout {seconds} {programs()["ever new threads and stacks"][0]} &
        for ((i = 0; SECONDS < {seconds}; i++)); do
            gcc -g -o release-$i -xc - <<<"int main() {{ for (volatile int i = 0; i < 9000000 + $i; i++); }}"
            ./release-$i; sleep 0.1; rm release-$i
        done"""
    with subprocess.Popen([*AS_USER, *perfplug("record", "-q", "-N", "-F", "1999", "--switch-output=2s", "--switch-max-files=1",
                                               "-o", "series.data", "bash", "-c", script)], cwd=FOLDER) as recorder:
        yield memory_growth("`record --switch-output`, memory beside ever new programs, threads and stacks",
                            [recorder.pid], seconds - 2)
