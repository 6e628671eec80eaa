# SPDX-License-Identifier: MIT
"""How soon `record -p` has a service's own stacks, and how much it slows it. docs/runtimes.md gives the method."""
import bisect
import contextlib
import ctypes
import fcntl
import itertools
import math
import os
import pathlib
import re
import shutil
import signal
import statistics
import subprocess
import time

from measure import FOLDER, HERE, Row, Skip, case, need_peer, output_of, perfplug
from record_cases import AS_USER, program

ALL_SECONDS = float(os.environ.get("ATTACH_SECONDS") or 30)
WARM_SECONDS, START_SECONDS, TIMED_SECONDS = 5, 0.5, 0.25
STEADY_SECONDS, UNWINDING_SECONDS = 0.1, 0.15  # the recorder works on a sample up to that long after it
RATE = "699"
ROUNDS = FOLDER / "rounds.txt"
H2, PHP_PARSER = "/usr/share/java/h2.jar", "/usr/share/php/PhpParser"
PEERS = {"py-spy": ["py-spy", "record", "--rate", RATE, "--format", "raw", "--output", "peer.folded", "--pid"],
         "rbspy": ["rbspy", "record", "--silent", "--rate", RATE, "--format", "collapsed", "--file", "peer.folded",
                   "--raw-file", "peer.raw", "--pid"]}


@contextlib.contextmanager
def service(*command):
    """It repeats one round of work, and after each prints the monotonic clock in nanoseconds. Gives its pid."""
    with ROUNDS.open("w") as rounds, subprocess.Popen([*AS_USER, *command], cwd=FOLDER, stdout=rounds) as process:
        try:
            while not ROUNDS.stat().st_size:
                if process.poll() is not None:
                    raise SystemExit(f"{command} failed")
                time.sleep(0.1)
            time.sleep(WARM_SECONDS)
            yield str(process.pid)
        finally:
            process.kill()


def django():
    if subprocess.run([program("python3"), "-c", "import django"], capture_output=True, check=False).returncode:
        raise Skip("python3-django is not installed")
    return service(program("python3"), HERE / "django_site.py")


def h2():
    if not os.path.exists(H2):
        raise Skip("libh2-java is not installed")
    output_of(program("javac"), "-d", ".", HERE / "Ledger.java")
    return service(program("java"), "-Xmx256m", "-cp", f".:{H2}", "Ledger")


def timed_span(seconds=TIMED_SECONDS):
    start = time.monotonic()
    time.sleep(seconds)
    return start, time.monotonic()


def span_under(command):
    with subprocess.Popen([*AS_USER, *command], cwd=FOLDER, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        time.sleep(START_SECONDS)
        span = timed_span()
        if watcher.poll() is not None:
            raise SystemExit(f"{command} ended:\n{watcher.communicate()[1]!r}")
        watcher.send_signal(signal.SIGINT)
        watcher.communicate()
    return span


@contextlib.contextmanager
def switchable(*command):
    """Runs a recorder, and gives a function that turns its events on or off."""
    pidfd_getfd, enable, disable = 438, 0x2400, 0x2401
    with subprocess.Popen([*AS_USER, *command], cwd=FOLDER) as recorder:
        time.sleep(2)
        process = os.pidfd_open(recorder.pid)
        events = [ctypes.CDLL(None).syscall(pidfd_getfd, process, int(link.name), 0)
                  for link in pathlib.Path(f"/proc/{recorder.pid}/fd").iterdir() if "perf_event" in os.readlink(link)]

        def switch(is_on):
            for event in events:
                fcntl.ioctl(event, enable if is_on else disable, 0)

        try:
            switch(False)
            yield switch
        finally:
            recorder.send_signal(signal.SIGINT)
            for descriptor in process, *events:
                os.close(descriptor)


def steady_turns(pid):
    """For us, and for a perf that takes no stacks: the spans before, under and after each turn."""
    ours, bare = [], []
    with (switchable(*perfplug("record", "-q", "-F", RATE, "-o", "steady.data", "-p", pid)) as switch_ours,
          switchable("perf", "record", "-q", "-F", RATE, "-o", "bare.data", "-p", pid) as switch_bare):
        before, end = timed_span(STEADY_SECONDS), time.monotonic() + 2 * ALL_SECONDS
        while time.monotonic() < end:
            for switch, delay, turns in (switch_ours, UNWINDING_SECONDS, ours), (switch_bare, 0, bare):
                spans = [before]
                for is_on in True, False:
                    switch(is_on)
                    time.sleep(delay)
                    spans.append(timed_span(STEADY_SECONDS))
                turns.append(spans)
                before = spans[-1]
    return ours, bare


def steady_slowdowns(turns, ends):
    def rounds_until(moment):
        done = bisect.bisect(ends, moment)
        return done + (moment - ends[done - 1]) / (ends[done] - ends[done - 1])

    times = [[(end - start) / (rounds_until(end) - rounds_until(start)) for start, end in spans] for spans in turns]
    return [2 * under / (before + after) - 1 for before, under, after in times]


def first_stack(recording, module):
    """The time of the first sample with a frame of the language."""
    if not (FOLDER / recording).exists():  # it was stopped before it had begun
        return math.inf
    text = output_of(*perfplug("script", "-F", "time,ip,dso", "--no-inline", "-i", recording))
    (FOLDER / recording).unlink()
    return next((float(sample.partition(":")[0]) for sample in text.split("\n\n") if f"({module})" in sample), math.inf)


def median_interval(values):
    """Holds the true median with a chance of 95% or more, whatever the distribution."""
    values = sorted(values)
    chances = itertools.accumulate(math.comb(len(values), below) / 2 ** len(values) for below in range(len(values)))
    outside = sum(chance <= 0.025 for chance in chances)
    return (values[outside - 1], values[-outside]) if outside else (-math.inf, math.inf)


def described(slowdowns):
    low, high = median_interval(slowdowns)
    return f"{statistics.median(slowdowns):+.1%} ({low:+.1%} to {high:+.1%}, {len(slowdowns)} turns)"


def attached_rows(what, started, module, peer=None):
    if peer and shutil.which(peer):
        need_peer(peer)
    else:
        peer = None
    turns = []  # the peer if it was its turn, when it began, and the span under it
    with started as pid:
        steady, bare = steady_turns(pid)
        alone, end = [timed_span()], time.monotonic() + ALL_SECONDS
        for watcher in itertools.cycle([None, None, peer]):
            ours = perfplug("record", "-q", "-F", RATE, "-o", f"turn-{len(turns)}.data", "-p")
            turns.append((watcher, time.monotonic(), span_under([*(PEERS[watcher] if watcher else ours), pid])))
            alone.append(timed_span())
            if len(turns) >= 3 and time.monotonic() > end:
                break
    ends = [int(line) / 1e9 for line in re.findall(r"(\d+)\n", ROUNDS.read_text())]

    def round_time(span, if_none=math.nan):
        times = [end - start for start, end in itertools.pairwise(ends) if span[0] <= start and end <= span[1]]
        return statistics.median(times) if times else if_none

    delays, ours, theirs = [], [], []
    for number, (watcher, began, span) in enumerate(turns):
        # Against the spans on both sides, so that a drift of the machine cancels.
        slowdown = round_time(span, math.inf) / statistics.mean(map(round_time, alone[number:number + 2])) - 1
        if not watcher:
            delays.append(first_stack(f"turn-{number}.data", module) - began)
        if not math.isnan(slowdown) and (watcher or began + delays[-1] <= span[0]):
            (theirs if watcher else ours).append(slowdown)
    delay = statistics.median(delays)
    yield Row(f"{what}: the first stack after attaching", f"at worst {max(delays):.2f} s", "", f"{delay:.2f} s", "≤ 0.5 s", delay <= 0.5)
    steady, bare = steady_slowdowns(steady, ends), steady_slowdowns(bare, ends)
    yield Row(f"{what}: its slowdown in a long recording", "", f"`perf record`, without stacks: {described(bare)}", described(steady),
              "< 3%", statistics.median(steady) < 0.03)
    if not ours:
        raise Skip("the machine is too busy")
    most = min(0.03, statistics.median(theirs or [math.inf]))
    yield Row(f"{what}: its slowdown in the first second", f"a round takes {1000 * round_time((0, math.inf)):.0f} ms",
              f"{peer}: {described(theirs)}" if theirs else "", described(ours), "< 3%" + f", and {peer}'s" * bool(theirs),
              statistics.median(ours) < most)


@case
def attach_cpython():
    yield from attached_rows("Django", django(), "[python]", "py-spy")


@case
def attach_hotspot():
    yield from attached_rows("H2", h2(), "[java]")


@case
def attach_v8():
    compiler = pathlib.Path(program("tsc")).resolve().parents[1]
    yield from attached_rows("TypeScript", service(program("node"), "-e", f"""const ts = require("{compiler}"), fs = require("fs");
        const source = fs.readFileSync("{HERE.parent}/data/runtimes/orders.js", "utf8");
        for (;; fs.writeSync(1, process.hrtime.bigint() + "\\n")) ts.transpile(source, {{ target: "ES5" }});"""), "[javascript]")


@case
def attach_ruby():
    yield from attached_rows("RDoc", service(program("ruby"), "-rrdoc", "-e", """$stdout.sync = true
        text = File.read("#{RbConfig::CONFIG['rubylibdir']}/set.rb").scan(/^# ?(.*\\n)/).join
        formatter = RDoc::Markup::ToHtml.new(RDoc::Options.new)
        loop { formatter.convert(text); puts Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) }"""), "[ruby]", "rbspy")


@case
def attach_php():
    if not os.path.exists(PHP_PARSER):
        raise Skip("php-parser is not installed")
    yield from attached_rows("PHP-Parser", service(program("php"), "-r", f"""require "{PHP_PARSER}/autoload.php";
        $parser = (new PhpParser\\ParserFactory)->create(PhpParser\\ParserFactory::PREFER_PHP7);
        $printer = new PhpParser\\PrettyPrinter\\Standard;
        for ($source = file_get_contents("{PHP_PARSER}/Lexer.php");; print hrtime(true) . "\\n")
            $printer->prettyPrintFile($parser->parse($source));"""), "[php]")
