# SPDX-License-Identifier: MIT
"""The recorders under an ordinary user, in a guest that allows what this machine may not."""
import os
import pathlib
import re
import shlex
import shutil
import subprocess

from measure import BUILD, FOLDER, HERE, Row, case, need_peer, output_of
from record_cases import RECORDING, describe_recording, lost_row, program

RATE = "699"
PERF = "perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", RATE
RECORDERS = {"`perfplug record`": (RECORDING, ["perfplug", "record", "-N", "-F", RATE]),
             "`perf record -g`": ("g.data", [*PERF, "-g"]),
             "`perf record --call-graph dwarf`": ("dumps.data", [*PERF, "--call-graph", "dwarf"]),
             "`samply record`": ("samply.json", ["samply", "record", "--save-only", "-r", RATE])}
BOOT = """set -e
sysctl -qw kernel.perf_event_paranoid=1
for folder in dev proc sys out; do mkdir -p root/$folder; mount --bind /$folder root/$folder; done
chmod 777 /out root/tmp
chroot root /usr/bin/setpriv --reuid=1000 --regid=1000 --clear-groups /usr/bin/bash /measure
"""


def copy_with_libraries(path, root):
    """To the same path, so that the recordings can be read here too."""
    found = subprocess.run(["ldd", path], capture_output=True, text=True).stdout
    for file in path, *re.findall(r"(/\S+) \(0x", found):
        if not file.startswith(str(BUILD)):
            (copy := root / os.path.normpath(file).lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


def make_root(root):
    for folder in "bin", "lib":
        (root / "usr" / folder).mkdir(parents=True)
        (root / folder).symlink_to(f"usr/{folder}")
    (root / "tmp").mkdir()
    output_of("make", "-s", "-C", BUILD, "install", f"DESTDIR={root}", "prefix=/usr")
    compiler = output_of(program("g++"), "-print-prog-name=cc1plus").strip()
    for path in compiler, shutil.which("samply"), *map(program, ("bash", "sh", "setpriv", "make", "g++", "as", "perf")):
        copy_with_libraries(path, root)
    for path in list(root.glob("usr/lib/**/*perfplug*/**/*.so")) + list(root.glob("usr/lib/**/libperfplug.so")):
        for library in re.findall(r"(/\S+) \(0x", output_of("ldd", path)):
            copy_with_libraries(library, root)


def make_payload(payload):
    shutil.rmtree(payload, ignore_errors=True)
    make_root(root := payload / "root")
    output_of(program("g++"), "-std=c++20", "-E", HERE / "workload.cpp", "-o", root / "source.ii")
    (root / "Makefile").write_text("all: f0 f1\nf%:\n\tg++ -std=c++20 -O1 -c /source.ii -o /tmp/$@.o\n")
    lines = [f"export PATH=/usr/bin:{pathlib.Path(shutil.which('samply')).parent} TIMEFORMAT=%R", "ulimit -l 8192", "cd /out"]
    for file, words in RECORDERS.values():
        lines.append(f"{{ time {shlex.join(words)} -o {file} -- make -s -j2 -f /Makefile; }} 2>{file}.log")
    (root / "measure").write_text("\n".join(["set -e", *lines, ""]))
    # record-in-guest would follow the links.
    output_of("tar", "-cf", payload / "root.tar", "-C", payload, "root")
    shutil.rmtree(root)
    (payload / "run").write_text("tar -xf root.tar && rm root.tar\n" + BOOT)


@case
def record_guest():
    """The guest's clock counts instructions, so one run is enough, and the machine needn't be idle."""
    for peer in "perf", "samply", "qemu-system-x86_64":
        need_peer(peer)
    make_payload(payload := FOLDER / "guest-payload")
    shutil.rmtree(results := FOLDER / "guest", ignore_errors=True)
    output_of(HERE.parents[1] / "scripts/record-in-guest", "amd64", payload, results,
              env={**os.environ, "GUEST_SHIFT": "0", "GUEST_TIMEOUT": "3600"})

    seconds = {name: float((results / f"{file}.log").read_text().split()[-1]) for name, (file, _) in RECORDERS.items()}
    for name, (file, _) in RECORDERS.items():
        slowdown = seconds[name] / seconds["`perf record -g`"] - 1
        yield Row(f"`make -j2` in a guest under {name}, {RATE} Hz", f"{seconds[name]:.3g} s", describe_recording(results / file),
                  f"{slowdown:+.1%}", *(("≤ +3%", slowdown <= 0.03) if file == RECORDING else ()))
    yield lost_row("there", results / RECORDING)
