# SPDX-License-Identifier: MIT
"""The benchmark's recordings. Each function gives the path of one, and makes it if it is absent."""
import functools
import re
import shutil
import sys

from measure import FOLDER, HERE, need_peer, output_of

COMPILER = "g++", "-std=c++20", "-O2", "-g", "-fno-omit-frame-pointer"
DWARF = "--call-graph", "dwarf,8192", "-m", "16M"


def kept(name):
    """The decorated function makes the file under the temporary name that it is given."""
    def decorate(make):
        def path():
            if not (FOLDER / name).exists():
                print(f"making {name}", file=sys.stderr)
                make(unfinished := FOLDER / f"{name}.part")
                unfinished.rename(FOLDER / name)
            return FOLDER / name
        return path
    return decorate


def record(path, *arguments):
    need_peer("perf")
    path.unlink(missing_ok=True)
    output_of("perf", "record", "-q", "-N", "-e", "cpu-clock", "-o", path, *arguments)


@functools.cache
def sample_count(path):
    """As perf counts them."""
    return int(re.findall(r"SAMPLE events: +(\d+)", output_of("perf", "report", "--stats", "-i", path))[0])


@kept("workload")
def workload(path):
    output_of(*COMPILER, HERE / "workload.cpp", "-o", path)


def two_workloads(seconds):
    return "sh", "-c", '"$0" "$1" & "$0" "$1"; wait', workload(), str(seconds)


@kept("fp.data")
def fp(path):
    record(path, "-F", "25000", "-g", workload(), "45")


@kept("dwarf.data")
def dwarf(path):
    record(path, "-F", "4000", *DWARF, workload(), "9")


@kept("short.data")
def short(path):
    record(path, "-F", "40000", "-g", *two_workloads(6))


@kept("long.data")
def long(path):
    record(path, "-F", "40000", "-g", *two_workloads(60))


@kept("huge-dwarf.data")
def huge_dwarf(path):
    record(path, "-F", "8000", *DWARF, *two_workloads(24))


@kept("build.data")
def build(path):
    """gcc, cc1 and as for each of 200 small files."""
    (sources := FOLDER / "sources").mkdir(exist_ok=True)
    for number in range(200):
        (sources / f"f{number}.c").write_text("#include <stdio.h>\n#include <stdlib.h>\n" + "".join(
            f'void f{i}(int* a, int n) {{ for (int i = 0; i < n; ++i) printf("%d", a[i] * {number} + rand()); }}\n'
            for i in range(5)))
    record(path, "-F", "10000", "-g", "make", "-s", "-B", "-j2", "-C", sources, "CC=gcc", "CFLAGS=-O2",
           *(f"f{number}.o" for number in range(200)))


@kept("libwide.so")
def wide_library(path):
    output_of(*COMPILER, "-fPIC", "-fno-eliminate-unused-debug-types", "-c", HERE / "wide-unit.cpp", "-o", "wide-unit.o")
    output_of(*COMPILER, "-shared", *["wide-unit.o"] * 60, "-o", path)


@kept("wide.data")
def wide(path):
    """With stack dumps, since perf shows inlined frames only for those."""
    record(path, "-F", "10000", "--call-graph", "dwarf,512", "-m", "16M", "env", f"LD_PRELOAD={wide_library()}", "true")


@kept("crowd")
def crowd(path):
    output_of("gcc", "-O2", "-fno-omit-frame-pointer", HERE / "crowd.c", "-o", path)


@kept("mappings.data")
def mappings(path):
    record(path, "-F", "10000", "-g", crowd(), "mappings", "30000")


@kept("forks.data")
def forks(path):
    record(path, "-F", "10000", "-g", crowd(), "mappings", "3000", "forks", "3000")


@kept("libraries.data")
def libraries(path):
    (folder := FOLDER / "libraries").mkdir(exist_ok=True)
    output_of("gcc", "-O2", "-fno-omit-frame-pointer", "-fPIC", "-shared", HERE / "crowd.c", "-o", "libcrowd.so")
    for number in range(4000):
        shutil.copy(FOLDER / "libcrowd.so", folder / f"{number}.so")
    record(path, "-F", "4000", "-g", crowd(), "libraries", "4000")


@kept("jit-files.data")
def jit_files(path):
    record(raw := FOLDER / "jit-raw.data", "-F", "10000", "-k", "mono", "-g", crowd(), "functions", "10000")
    output_of("perf", "inject", "--jit", "-i", raw, "-o", path)
