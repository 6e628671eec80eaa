# SPDX-License-Identifier: MIT
"""Makes and reads tests/data/workload: a build of workload.cpp, its frame-pointer chains, and their true stacks.

The libraries that it ran on are not ours to store, and Debian drops a build once it has a newer one. So they are
conda-forge's, whose builds never change, and micromamba puts them in the build folder.
"""
import lzma
import shutil
import sys

import as_frame_pointers
import perf_data
import true_stacks
from harness import BUILD, DATA, SOURCE, USERS_HOME, build, record, run, scratch

STORED = DATA / "workload"
PACKAGES = "sysroot_linux-64=2.34=h087de78_3", "libstdcxx=12.4.0=h8f9b012_2", "libgcc=12.4.0=h767d61c_2"
LIBRARIES = "ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1"
SECONDS = 5


def libraries():
    folder = BUILD / "workload-libraries" / "+".join(package.rpartition("=")[2] for package in PACKAGES)
    if not folder.exists():
        if not shutil.which("micromamba"):
            sys.exit(f"The stored workload ran on {', '.join(PACKAGES)}. Install micromamba, which fetches them.")
        prefix, partial = scratch() / "prefix", folder.with_suffix(".part")
        run("micromamba", "create", "--quiet", "--yes", "--no-deps", "--prefix", prefix, "--override-channels",
            "-c", "conda-forge", *PACKAGES, env={"HOME": USERS_HOME})
        partial.mkdir(parents=True, exist_ok=True)
        for name in LIBRARIES:
            shutil.copy(next(prefix.glob(f"*/sysroot/lib64/{name}"), prefix / "lib" / name), partial)
        partial.rename(folder)
    return folder


def unpacked(name, folder):
    (folder / name).write_bytes(lzma.decompress((STORED / f"{name}.xz").read_bytes()))
    return folder / name


def new_root():
    root = scratch()
    shutil.copytree(libraries(), root / "lib64")
    return root


def load():
    """{thread and time: true stack}, and the arguments that read the recording."""
    root = new_root()
    unpacked("workload", root)
    lines = (line.split("\t") for line in unpacked("truths", root).read_text().splitlines())
    return {key: stack for key, *stack in lines}, ("-i", unpacked("perf.data", root), "--symfs", root)


def record_both(folder, command, *script_options):
    """Returns a recording with stack dumps, the one that -g would have given, and perf's stacks that reach main."""
    dumps = record(folder / "dwarf.data", "-N", "-F", "2000", "--call-graph", "dwarf,8192", "-m", "16M", *command)
    chains = folder / "fp.data"
    chains.write_bytes(as_frame_pointers.convert(dumps.read_bytes()))
    stacks = true_stacks.stacks_of("perf", "script", "-i", dumps, *script_options)
    if not (truths := {key: stack for key, stack in stacks.items() if true_stacks.up_to_main(stack)}):
        sys.exit("perf unwinds no sample to main, so there is nothing to compare with.")
    return dumps, chains, truths


def without_this_machine(data):
    """Only the samples, and the name and maps of the workload itself."""
    contents = perf_data.take_apart(data)
    plain = perf_data.Recording(perf_data.Event(sample_type=as_frame_pointers.word(contents.attrs[0], 24)))
    records = [record for kind, record in contents.records if kind in (perf_data.COMM, perf_data.MMAP2, perf_data.SAMPLE)]
    start = next(index for index, record in enumerate(records) if b"workload\0" in record)
    plain.records = records[start:]
    return plain.as_file()


def store():
    root = new_root()
    program = build(root / "workload", "-std=c++20", "-g0", SOURCE / "tests/bench/workload.cpp", compiler="g++")
    # One buffer keeps the records in order. The kernel's frames are not judged, so they are not recorded.
    command = "--user-callchains", "--per-thread", "-T", "unshare", "--map-root-user", "--root", root, "/workload", SECONDS
    _, chains, truths = record_both(scratch(), command, "--symfs", root)
    text = "".join("\t".join([key, *stack]) + "\n" for key, stack in truths.items())
    STORED.mkdir(exist_ok=True)
    for name, data in (("workload", program.read_bytes()), ("truths", text.encode()),
                       ("perf.data", without_this_machine(chains.read_bytes()))):
        (STORED / f"{name}.xz").write_bytes(lzma.compress(data, preset=9 | lzma.PRESET_EXTREME))
