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

from measure import FOLDER, HERE, Row, Skip, case, cost_of, medians, need_peer, output_of, perfplug

RECORDING = "recorded.data"
# Root may lock any amount of memory, so it gives up that right.
AS_PLAIN_USER = ["setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock"] if os.geteuid() == 0 else []
RECORD = [*AS_PLAIN_USER, *perfplug("record", "-o", RECORDING)]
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
    output_of(*RECORD, *words)
    share, samples = trusted_share(RECORDING)
    return Row(f"`record`, {what}", f"{samples:,} samples", "", f"{share:.1%} trusted", "≥ 97%", share >= 0.97)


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


@case
def record_postgresql():
    programs = os.pathsep.join(glob.glob("/usr/lib/postgresql/*/bin"))
    with tempfile.TemporaryDirectory() as folder:
        owner = {"cwd": folder, **({"user": "nobody"} if os.geteuid() == 0 else {})}  # it refuses to run as root
        if "user" in owner:
            shutil.chown(folder, "nobody")
        subprocess.run([program("initdb", programs), "-N", "-U", "bench", "data"], capture_output=True, check=True, **owner)
        with server([program("postgres", programs), "-D", "data", "-F", "-h", "", "-k", folder],
                    f"{folder}/.s.PGSQL.5432", **owner) as pid:
            address = "-h", folder, "-U", "bench"
            while subprocess.run([program("pg_isready", programs), "-q", *address, "-d", "postgres"]).returncode:
                time.sleep(0.1)
            output_of(program("pgbench", programs), *address, "-i", "postgres")
            yield under_load("PostgreSQL under pgbench", pid, program("pgbench", programs), *address, "-c", "2", "-T", "4",
                             "postgres")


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


def build_cpu_seconds(recording):
    """The median, from what bash's `times` printed: a line for itself and one for its children."""
    lines = (FOLDER / f"{recording}.times").read_text().splitlines()[1::2]
    return statistics.median(sum(60 * int(minutes) + float(seconds.replace(",", "."))
                                 for minutes, seconds in re.findall(r"(\d+)m(\S+)s", line)) for line in lines)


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


def lost_row(path):
    problems = subprocess.run(perfplug("folded", "-i", path), capture_output=True, text=True).stderr
    lost, kept = sum(map(int, re.findall(r"kernel lost (\d+)", problems))), trusted_share(path)[1]
    return Row("samples lost by `perfplug record` there", f"{lost:,} of {lost + kept:,}", "", f"{lost / (lost + kept):.2%}",
               "< 1%", lost < 0.01 * (lost + kept))


@case
def record_build():
    need_peer("perf")
    line = subprocess.run([*RECORD, "-v", "true"], capture_output=True, text=True, cwd=FOLDER, check=True).stderr
    event, rate = re.findall(r"running perf record -e (\S+) -F (\d+)", line)[-1]
    perf = [*AS_PLAIN_USER, "perf", "record", "-q", "-N", "-e", event, "-F", rate]
    recorders = {"`perfplug record`": (RECORDING, RECORD),
                 "`perf record -g`": ("g.data", [*perf, "-g", "-o", "g.data"]),
                 "`perf record --call-graph dwarf`": ("dumps.data", [*perf, "--call-graph", "dwarf", "-o", "dumps.data"])}
    paranoid = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if shutil.which("samply") and paranoid <= 1:
        need_peer("samply")
        recorders["`samply record`"] = "samply.json", ["samply", "record", "--save-only", "-r", rate, "-o", "samply.json"]
    for file, _ in recorders.values():
        (FOLDER / f"{file}.times").write_text("")
    costs = medians(*([*command, "--", "bash", "-c", f'"$@"; times >>{file}.times', "bash", *build()]
                      for file, command in recorders.values()))

    for (name, (file, _)), cost in zip(recorders.items(), costs):
        slowdown = cost.seconds / costs[1].seconds - 1
        yield Row(f"`make -j2` under {name}, {rate} Hz", str(cost),
                  describe_recording(FOLDER / file),
                  f"{slowdown:+.1%}; the recorder's CPU is {cost.cpu_seconds / build_cpu_seconds(file) - 1:.1%} of the build's",
                  *(("≤ +10%", slowdown <= 0.1) if file == RECORDING else ()))
    yield lost_row(FOLDER / RECORDING)


@case
def record_memory():
    """$RECORD_SECONDS=600 is the real thing. Memory goes by samples, so a shorter run takes them faster."""
    seconds = int(os.environ.get("RECORD_SECONDS") or 60)
    script = (f'end=$((SECONDS + {seconds})); while ((SECONDS < end)); do "$@"; done; '
              "for pid in $PPID $(pgrep -x -P $PPID perf); do grep VmHWM /proc/$pid/status; done")
    peaks = output_of(*RECORD, *(["-F", "2999"] if seconds < 600 else []), "bash", "-c", script, "bash", *build())
    ours, perf = (int(kibibytes) * 1024 / 1e6 for kibibytes in re.findall(r"\d+", peaks))
    yield Row(f"peak memory of `record`, {seconds} s of `make -j2` ({trusted_share(RECORDING)[1]:,} samples, "
              f"{(FOLDER / RECORDING).stat().st_size / 1e6:.0f} MB)", f"{ours:.0f} MB, and {perf:.0f} MB in perf", "",
              f"{ours + perf:.0f} MB", "< 300 MB", ours + perf < 300)
