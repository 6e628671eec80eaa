# SPDX-License-Identifier: MIT
"""`perfplug record`: how whole its stacks are, and what it costs. docs/record.md gives the method."""
import contextlib
import glob
import json
import os
import pathlib
import re
import shutil
import statistics
import struct
import subprocess
import tempfile
import time

from measure import FOLDER, HERE, Row, Skip, case, cost_of, median_of, need_peer, output_of, perfplug, runs_of

RECORDING = "recorded.data"
# $RECORD_AS=user has root give up its privileges.
AS_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.environ.get("RECORD_AS") == "user" else []
RECORD = [*AS_USER, *perfplug("record", "-o", RECORDING)]
PYTHON = "import json, re\nfor i in range(150000): re.sub(r'\\d', 'x', json.dumps(json.loads('{\"a\": [%d, 2.5]}' % i)))"
PERL = 'my %h; $h{$_ % 50000} .= sprintf "%x", $_ for 1 .. 3e6; my @all = sort values %h'
RUST = """use std::collections::BTreeMap;
fn main() {
    let mut map = BTreeMap::new();
    for i in 0..3_000_000u64 { *map.entry((i * 2654435761 % 100_000).to_string()).or_insert(0) += i; }
    println!("{}", map.len());
}"""


def trusted_share(path):
    health = json.loads(output_of(*perfplug("health", "--json", "-i", path)))
    return (health["whole"] + health["mended"]) / health["samples"], health["samples"]


def program(name, folders=""):
    """The distribution's, and not one that the user has put before it."""
    if path := shutil.which(name, path=folders or "/usr/bin"):
        return path
    raise Skip(f"{name} is not installed")


def trusted_row(what, *words):
    output_of(*RECORD, "-g", *words)
    by_chains = trusted_share(RECORDING)[0]
    output_of(*RECORD, *words)
    share, samples = trusted_share(RECORDING)
    return Row(f"`record`, {what}", f"{samples:,} samples", f"`record -g`: {by_chains:.1%}", f"{share:.1%} trusted", "≥ 97%",
               share >= 0.97)


@contextlib.contextmanager
def server(command, socket, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            while not os.path.exists(socket):
                if process.poll() is not None:
                    raise SystemExit(f"{command} failed")
                time.sleep(0.05)
            yield str(process.pid)
        finally:
            process.terminate()


@case
def record_programs():
    yield trusted_row("python3", program("python3"), "-c", PYTHON)
    yield trusted_row("perl", program("perl"), "-e", PERL)
    for compiler in "g++", "clang++":
        for source in HERE / "workload.cpp", HERE.parents[1] / "plugins/folded/line-tree.cpp":
            yield trusted_row(f"{compiler} on {source.name}", program(compiler), "-std=c++20", "-O2", "-I", HERE.parents[1],
                              "-c", source, "-o", os.devnull)


@case
def record_go():
    need_peer(go := program("go"), output_of(go, "version").strip())
    output_of(go, "build", "-o", "garbage", HERE.parent / "data/record/garbage.go")
    yield trusted_row("Go, mostly collecting garbage", "./garbage")
    (site := FOLDER / "site").joinpath("layouts/_default").mkdir(parents=True, exist_ok=True)
    (site / "config.toml").write_text('baseURL = "/"\n')
    (site / "layouts/_default/single.html").write_text("{{ .Content }}{{ .TableOfContents }}")
    for copy in range(40):
        shutil.copytree(HERE.parents[1] / "docs", site / f"content/{copy}", dirs_exist_ok=True)
    yield trusted_row("hugo", program("hugo"), "--source", site, "--renderToMemory")


def under_load(what, pid, *client):
    """Only the server is recorded, for as long as the client runs."""
    return trusted_row(what, "-p", pid, "--", *client)


@case
def record_redis():
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/socket"
        with server([program("redis-server"), "--port", "0", "--unixsocket", socket, "--save", ""], socket) as pid:
            yield under_load("Redis under redis-benchmark", pid, program("redis-benchmark"), "-s", socket, "-q",
                             "-n", "100000", "-P", "8", "-t", "set,get,lpush,sadd,zadd,lrange_100")


@contextlib.contextmanager
def postgresql():
    """Gives the server's pid, and a function that makes a client's command."""
    programs = os.pathsep.join(glob.glob("/usr/lib/postgresql/*/bin"))
    with tempfile.TemporaryDirectory() as folder:
        def client(name, *words):
            return [program(name, programs), "-h", folder, "-U", "postgres", *words, *(["postgres"] if name == "pgbench" else [])]

        owner = {"cwd": folder, **({"user": "nobody"} if os.geteuid() == 0 else {})}  # it refuses to run as root
        if "user" in owner:
            shutil.chown(folder, "nobody")
        subprocess.run([program("initdb", programs), "-N", "-U", "postgres", "data"], capture_output=True, check=True, **owner)
        with server([program("postgres", programs), "-D", "data", "-F", "-h", "", "-k", folder],
                    f"{folder}/.s.PGSQL.5432", **owner) as pid:
            while subprocess.run(client("pg_isready", "-q")).returncode:
                time.sleep(0.1)
            output_of(*client("pgbench", "-i"))
            yield pid, client


@case
def record_postgresql():
    with postgresql() as (pid, client):
        yield under_load("PostgreSQL under pgbench", pid, *client("pgbench", "-c", "2", "-T", "4"))


@case
def record_rust():
    need_peer(cargo := program("cargo", os.environ["PATH"]), "cargo")
    (crate := FOLDER / "crate").joinpath("src").mkdir(parents=True, exist_ok=True)
    (crate / "Cargo.toml").write_text('[package]\nname = "app"\nversion = "0.1.0"\nedition = "2018"\n[workspace]\n')
    (crate / "src/main.rs").write_text(RUST)
    home = {**os.environ, "HOME": os.path.expanduser(f"~{pathlib.Path(cargo).owner()}")}  # for rustup
    output_of(cargo, "build", "--offline", "--release", "--manifest-path", crate / "Cargo.toml", env=home)
    yield trusted_row("Rust, `cargo build --release`", crate / "target/release/app")


def build():
    (sources := FOLDER / "c++").mkdir(exist_ok=True)
    for number in range(2):
        shutil.copy(HERE / "workload.cpp", sources / f"f{number}.cpp")
    return ["make", "-s", "-B", "-j2", "-C", sources, "CXX=/usr/bin/g++", "CXXFLAGS=-std=c++20 -O2", "f0.o", "f1.o"]


def workload_cpu_seconds(recording):
    """Of each run."""
    times = [60 * int(minutes) + float(seconds.replace(",", "."))
             for minutes, seconds in re.findall(r"(\d+)m(\S+)s", (FOLDER / f"{recording}.times").read_text())]
    return [sum(times[first:first + 4]) for first in range(0, len(times), 4)]


def whole_share_of_samply(path):
    """It gives no verdicts, so this counts the stacks that end in the code at a binary's entry point."""
    def entry_of(library):
        with contextlib.suppress(OSError), open(library["path"], "rb") as file:
            entry, headers_at = struct.unpack_from("QQ", header := file.read(4096), 24)
            segments = struct.iter_unpack("I12xQ32x", header[headers_at:headers_at + 56 * header[56]])
            return entry - next(address for kind, address in segments if kind == 1)

    profile, whole, samples = json.loads(path.read_text()), 0, 0
    entries = [entry_of(library) for library in profile["libs"]]
    for thread in profile["threads"]:
        for stack in thread["samples"]["stack"]:
            samples += 1
            while stack is not None and thread["stackTable"]["prefix"][stack] is not None:
                stack = thread["stackTable"]["prefix"][stack]
            if stack is not None:
                frame = thread["stackTable"]["frame"][stack]
                resource = thread["funcTable"]["resource"][thread["frameTable"]["func"][frame]]
                entry = entries[thread["resourceTable"]["lib"][resource]] if resource >= 0 else None
                whole += entry is not None and 0 <= thread["frameTable"]["address"][frame] - entry < 64
    return whole / samples


def describe_recording(path):
    """perf's time is only that of the first step towards a flame graph."""
    if path.suffix == ".json":
        share, reading = whole_share_of_samply(path), "named later, in the browser"
    elif path.name == RECORDING:
        share, reading = trusted_share(path)[0], f"flame graph in {cost_of(perfplug('flamegraph', '-o', 'recorded.html', '-i', path))}"
    else:
        share, reading = trusted_share(path)[0], f"`perf script` in {cost_of(['perf', 'script', '-f', '--no-inline', '-i', path])}"
    return f"{path.stat().st_size / 1e6:.1f} MB, {reading}, {share:.1%} whole"


def lost_row(what, path):
    problems = subprocess.run(perfplug("folded", "-i", path), capture_output=True, text=True).stderr
    lost, (share, kept) = sum(map(int, re.findall(r"kernel lost (\d+)", problems))), trusted_share(path)
    return Row(f"samples lost by `perfplug record` {what}", f"{lost:,} of {lost + kept:,}; {share:.1%} trusted", "",
               f"{lost / (lost + kept):.2%}", "< 1%", lost < 0.01 * (lost + kept))


def perf_record():
    """With the event and the rate that we choose."""
    need_peer("perf")
    line = subprocess.run([*RECORD, "-v", "true"], capture_output=True, text=True, cwd=FOLDER, check=True).stderr
    event, rate = re.search(r"sampling as by perfplug record -e (\S+) -F (\d+)", line).groups()
    return [*AS_USER, "perf", "record", "-q", "-e", event, "-F", rate, *(["--user-callchains"] if "left out" in line else [])], rate


def costs_of_recording(recorders, *workload):
    """The whole cost of each (file, command), and the CPU time of the recorder alone."""
    for file, _ in recorders:
        (FOLDER / f"{file}.times").write_text("")
    # bash's `times` prints a line for itself and one for its children.
    costs = runs_of(*([*command, "--", "bash", "-c", f'"$@"; times >>{file}.times', "bash", *workload]
                      for file, command in recorders))
    return [(median_of(runs), statistics.median(run.cpu_seconds - used for run, used in zip(runs, workload_cpu_seconds(file))))
            for runs, (file, _) in zip(costs, recorders)]


@case
def record_cpu():
    perf, rate = perf_record()
    script = "import json, re, time\nwhile time.process_time() < 8: re.sub(r'\\d', 'x', json.dumps(json.loads('[%s]' % ('2.5,' * 99 + '1'))))"
    (_, ours), (_, theirs) = costs_of_recording([(RECORDING, RECORD), ("g.data", [*perf, "-g", "-o", "g.data"])],
                                                program("python3"), "-c", script)
    yield Row(f"the recorder's CPU time beside 8 s of Python, {rate} Hz", f"{ours:.2f} s", f"`perf record -g`: {theirs:.2f} s",
              f"{ours / theirs:.2f} of it", "≤ 1", ours <= theirs)


def service(kind):
    output_of(program("gcc"), "-O2", "-pthread", "-o", "service", HERE.parent / "data/record/service.c")
    return "./service", kind


@case
def record_switches():
    perf, _ = perf_record()
    (ours, our_own), (theirs, their_own) = costs_of_recording([(RECORDING, RECORD), ("g.data", [*perf, "-g", "-o", "g.data"])],
                                                              "sh", "-c", 'for _ in 1 2 3 4 5; do "$@"; done', "sh", *service("rally"))
    ours, theirs = ours.cpu_seconds - our_own, theirs.cpu_seconds - their_own
    yield Row("the CPU time of a program that only switches", f"{ours:.2f} s", f"under `perf record -g`: {theirs:.2f} s",
              f"{ours / theirs - 1:+.1%}")


@case
def record_losses():
    output_of(*RECORD, "--duration", "10", *service("crowd"))
    yield lost_row("beside 200 busy threads", FOLDER / RECORDING)
    compile_one = f"{program('clang++')} -std=c++20 -O2 -c {HERE / 'workload.cpp'} -o /dev/null"
    output_of(*RECORD, "sh", "-c", f"for _ in 1 2; do timeout 2 sh -c 'while :; do :; done' & done; {compile_one}; wait")
    yield lost_row("at clang's start, beside two busy loops", FOLDER / RECORDING)


@case
def record_build():
    perf, rate = perf_record()
    recorders = {"`perfplug record`": (RECORDING, RECORD),
                 "`perf record -g`": ("g.data", [*perf, "-g", "-o", "g.data"]),
                 "`perf record --call-graph dwarf`": ("dumps.data", [*perf, "--call-graph", "dwarf", "-o", "dumps.data"])}
    paranoid = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if shutil.which("samply") and paranoid <= 1:
        need_peer("samply")
        recorders["`samply record`"] = "samply.json", ["samply", "record", "--save-only", "-r", rate, "-o", "samply.json"]
    costs = costs_of_recording(recorders.values(), *build())

    for (name, (file, _)), (cost, own) in zip(recorders.items(), costs):
        slowdown = cost.seconds / costs[1][0].seconds - 1
        yield Row(f"`make -j2` under {name}, {rate} Hz", str(cost), describe_recording(FOLDER / file),
                  f"{slowdown:+.1%}; the recorder's CPU is {own / (cost.cpu_seconds - own):.1%} of the build's",
                  *(("≤ +3%", slowdown <= 0.03) if file == RECORDING else ()))
    yield lost_row("there", FOLDER / RECORDING)


@case
def record_memory():
    """$RECORD_SECONDS=600 is the real thing. Memory goes by samples, so a shorter run takes them faster."""
    seconds = int(os.environ.get("RECORD_SECONDS") or 60)
    script = f'end=$((SECONDS + {seconds})); while ((SECONDS < end)); do "$@"; done; grep VmHWM /proc/$PPID/status'
    peak = output_of(*RECORD, *(["-F", "2999"] if seconds < 600 else []), "bash", "-c", script, "bash", *build())
    megabytes = int(re.search(r"\d+", peak)[0]) * 1024 / 1e6
    yield Row(f"peak memory of `record`, {seconds} s of `make -j2` ({trusted_share(RECORDING)[1]:,} samples, "
              f"{(FOLDER / RECORDING).stat().st_size / 1e6:.0f} MB)", "", "", f"{megabytes:.0f} MB", "< 200 MB", megabytes < 200)
